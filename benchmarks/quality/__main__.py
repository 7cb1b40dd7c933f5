"""Print Markdown tables of cluster quality beside the peers'."""

import os
import re
import warnings

from .. import report
from .peers import MCLUST_SECONDS, Peers
from .sections import SECTIONS
from .table import Bench


def main() -> None:
    parser = report.parser(__doc__, SECTIONS)
    option = parser.add_argument
    option("--data", metavar="FOLDER", help="the real tables (default: CKMEANS_DATA)")
    option("--each", action="store_true", help="print each table's scores under its group's")
    option("--ours", action="store_true", help="take the peers' results from the cache only")
    option("--seeds", type=int, default=2, help="how many, for ckmeans (default: 2)")
    option("--draw", type=int, default=0, help="draws the generated tables, noise and blanks")
    option("--mclust-seconds", type=int, default=MCLUST_SECONDS, help="a table (%(default)s)")
    arguments = parser.parse_args()
    if arguments.seeds < 1 or arguments.mclust_seconds < 1 or arguments.draw < 0:
        parser.error("--seeds and --mclust-seconds start at 1, and --draw at 0")
    folder = arguments.data or os.environ.get("CKMEANS_DATA")
    if folder and not os.path.isdir(folder):
        parser.error(f"{folder} is not a folder")
    peers = Peers(not arguments.ours, arguments.mclust_seconds)
    bench = Bench(peers, range(arguments.seeds), folder, arguments.draw, arguments.each)
    warnings.simplefilter("ignore")  # blanked and degenerate tables are meant to be hard
    for name in arguments.sections:
        title = re.sub(r"\bk\b", "K", name.replace("_", " ").capitalize())
        report.heading(title, SECTIONS[name])
        SECTIONS[name](bench)
        bench.footnotes()


if __name__ == "__main__":
    main()
