"""Print Markdown tables of cluster quality beside the peers', averaged over seeds."""

import warnings

from .. import report
from .methods import Peers
from .sections import SECTIONS


def main() -> None:
    parser = report.parser(__doc__, SECTIONS)
    parser.add_argument("--ours", action="store_true", help="take slow peers from the cache only")
    parser.add_argument("--seeds", type=int, default=5, help="how many (default: 5)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # blanked and degenerate tables are meant to be hard
    for name in arguments.sections:
        report.heading(name, SECTIONS[name])
        try:
            SECTIONS[name](Peers(run_slow=not arguments.ours), range(arguments.seeds))
        except Exception as error:
            print(f"\nThis section stopped: {report.failure(error)}")


if __name__ == "__main__":
    main()
