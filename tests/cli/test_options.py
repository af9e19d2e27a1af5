"""No command passes over an option: one given twice, or one that the others make idle."""

import ast
import inspect
from pathlib import Path

import pytest
import typer

from entaudit.cli.app import app
from entaudit.cli.combinations import RULES, Excludes, Needs, Unused
from entaudit.errors import UsageError
from tests.helpers import simulated_links, write_csv

ROOT = typer.main.get_command(app)
NER = Path(__file__).parents[1] / "ner" / "stored"
TOKENS = NER / "corpus" / "dev.txt"


def commands_of(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, f"{name} ")
        else:
            yield prefix + name, command


COMMANDS = dict(commands_of(ROOT))
CHOICES = {
    "--interval": ("wald", "wilson"),
    "--by": ("form", "concept"),
    "--scheme": ("bio", "iob1"),
}


def options_of(command):
    return [param for param in command.params if param.opts[0].startswith("-")]


def parse(name, *words):
    """Parse a command line with whatever it requires, and run nothing."""
    command = COMMANDS[name]
    required = [p for p in command.params if p.required]
    arguments = ["x" for p in required if p not in options_of(command)]
    for option in options_of(command):
        if option.required and not set(option.opts) & set(words):
            arguments += [option.opts[0], "x"]
    parent = ROOT.context_class(ROOT, info_name="entaudit")
    return command.make_context(name, [*arguments, *words], parent).params


def typed(name, word):
    """An option or an argument of a rule, with a value if it takes one."""
    if word.isupper():
        assert word.lower() in [param.name for param in COMMANDS[name].params]
        return ["x"]
    (option,) = [o for o in options_of(COMMANDS[name]) if word in (*o.opts, *o.secondary_opts)]
    return [word] if option.is_flag else [word, "1"]


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_may_be_repeated_only_with_the_same_value(name, monkeypatch):
    monkeypatch.delitem(RULES, name, raising=False)
    for option in options_of(COMMANDS[name]):
        flag = option.opts[0]
        one, other = CHOICES.get(flag, ("1", "2"))
        if option.secondary_opts:
            with pytest.raises(UsageError, match="not both"):
                parse(name, flag, option.secondary_opts[0])
        elif option.is_flag:
            assert parse(name, flag, flag) == parse(name, flag)
        elif option.multiple:
            assert len(parse(name, flag, one, flag, other)[option.name]) == 2
        else:
            assert parse(name, flag, one, option.opts[-1], one) == parse(name, flag, one)
            with pytest.raises(UsageError, match=f"{flag} takes one value, but is given '{one}'"):
                parse(name, flag, one, option.opts[-1], other, flag, other)


def test_values_are_compared_by_what_they_mean():
    assert parse("new", "--margin", ".10", "--margin=0.1")["margin"] == 0.1
    assert parse("new", "--interval", "WALD", "--interval", "wald")["interval"] == "wald"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_reads_each_of_its_options(name):
    (function,) = ast.parse(inspect.getsource(inspect.unwrap(COMMANDS[name].callback))).body
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    refused = {o for rule in RULES.get(name, ()) if isinstance(rule, Unused) for o in rule.options}
    assert {p.opts[0] for p in COMMANDS[name].params if p.name not in read} == refused


@pytest.mark.parametrize("name", RULES)
def test_each_rule_refuses_what_it_names(name, monkeypatch):
    for rule in RULES[name]:
        monkeypatch.setitem(RULES, name, (rule,))
        for option in rule.options:
            words = typed(name, option)
            if isinstance(rule, Needs):
                for other in rule.others:
                    parse(name, *words, *typed(name, other))
            if isinstance(rule, Excludes):
                parse(name, *words)
                words += typed(name, rule.other)
            with pytest.raises(UsageError, match=f"{option} has no effect"):
                parse(name, *words)


TRAIN = f"ner train {TOKENS} --dev {TOKENS} -o out"
CURVE = f"ner curve {TOKENS} --dev {TOKENS} --test {TOKENS} -o out"
ANNOTATE = f"ner annotate out {TOKENS} --labels A --no-serve"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("new out links.csv --versus b.csv --versus c.csv", "--versus takes one value"),
        ("new out links.csv --column concept=a --column Concept=b", "each role once"),
        ("new out links.csv --column doc-id=a --column doc_id=b", "doc_id"),
        ("score links.csv links.csv --rename a=b --rename A=c", "one new name"),
        ("new out links.csv --overlap-annotators 2", "--overlap-annotators has no effect"),
        ("new out links.csv --overlap 0 --overlap-annotators 3", "--overlap-annotators has no"),
        ("new out links.csv --margin 0.05 --hours 2", "--margin has no effect"),
        ("plan links.csv --guidelines nosuch.txt", "--guidelines has no effect"),
        ("plan links.csv --design srs --hint-quality 0.9", "--hint-quality has no effect"),
        ("inspect one.pubtator --column concept=kb_id", "--column concept= has no effect"),
        ("new out one.pubtator --column layer=x", "--column layer= has no effect"),
        ("plan one.pubtator --column layer=x", "--column layer= has no effect"),
        ("demo out --no-serve --port 8001", "--port has no effect"),
        ("invite out Ana --revoke --lead", "--lead has no effect"),
        (f"{TRAIN} --self-train-share 0.5", "--self-train-share has no effect"),
        (f"{TRAIN} --neighbours 3", "--neighbours has no effect"),
        (f"{TRAIN} --labels PER,LOC", "--labels has no effect"),
        (f"{TRAIN} --documents links.csv", "--documents has no effect"),
        (f"{TRAIN} --column text=body", "--column has no effect"),
        (f"ner score {TOKENS} {TOKENS} --format pubtator", "--format has no effect"),
        (f"{CURVE} --self-train-share 0.5", "--self-train-share has no effect"),
        (f"{CURVE} --trigger-cost 2", "--trigger-cost has no effect"),
        (f"{CURVE} --model own:Tagger --max-epochs 2", "--max-epochs has no effect"),
        (f"{CURVE} --model blstm-crf@one --encoder other", "--encoder has no effect"),
        (f"{ANNOTATE} --no-learn --model {NER / 'blstm-crf'}", "--model has no effect"),
    ],
)
def test_an_idle_option_is_refused_before_any_work(cli, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "links.csv", simulated_links(20))
    (tmp_path / "one.pubtator").write_text("1|t|Flu\n1|a|x\n1\t0\t3\tFlu\tDisease\tD1\n")
    result = cli(*command.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_plan_looks_for_the_file_that_its_simulated_hint_stands_for(cli, tmp_path):
    links = write_csv(tmp_path / "links.csv", simulated_links(20))
    result = cli("plan", links, "--second", "nosuch.csv")
    assert (result.code, result.err) == (1, "error: nosuch.csv: there is no such file or folder.\n")
