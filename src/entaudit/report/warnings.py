"""What a reader must know before trusting an audit's answer."""

from entaudit.audit.recall.state import RecallState
from entaudit.audit.state import Overview
from entaudit.report.annotators import gap_warning


def caveats(overview: Overview | RecallState) -> list[str]:
    """The warnings that `status`, the dashboard and the report all show."""
    lines = [overview.status.caveat]
    if isinstance(overview, Overview):
        lines.append(gap_warning(overview))
        if sides := overview.status.versus:
            lines.append(sides.caveat)
    if overview.synthetic:
        lines.append("The demo's corpus is synthetic.")
    if overview.simulated:
        lines.append("Its verdicts and times are simulated.")
    return [line for line in lines if line]


def warnings(overview: Overview | RecallState) -> list[str]:
    """The lines at the top of a report, which may be read far from the audit."""
    if overview.status.done:
        return caveats(overview)
    return ["UNFINISHED AUDIT, not for publication.", *caveats(overview)]
