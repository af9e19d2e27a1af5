"""`entaudit ner`: annotate sentences, train and score taggers, and draw their curves."""

from entaudit.cli import ner_annotate, ner_curve, ner_score, ner_tagger
from entaudit.cli.strict import StrictTyper

app = StrictTyper(
    help="Annotate for entity taggers, train and score them, and measure F1 against labour.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(ner_annotate.annotate)
app.command()(ner_annotate.export)
app.command()(ner_score.score)
app.command()(ner_tagger.train)
app.command()(ner_tagger.tag)
app.command()(ner_tagger.suggest)
app.command()(ner_curve.curve)
app.command()(ner_curve.demo)
