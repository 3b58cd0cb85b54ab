"""Says how each documented command line is run, or why it is not."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recipe:
    """A script in which LINE stands for the documented line, and a part of what it must print."""

    prints: str = ""
    script: str = "LINE"
    words: dict[str, str] = field(default_factory=dict)
    status: int = 0


# What the docs' placeholders stand for, unless a recipe has `words` of its own.
WORDS = {
    "COMMAND": "pack",
    "FILE": "flights.tv",
    "HEX": "010105a06006",
    "INPUT": "flights.parquet",
    "N": "5",
    "NEW": "new.tv",
    "PATH": "flights.tv",
    "ROW...": "0 1",
    "S": "id:i64",
    "SCHEMA": "'id:i64?, note:text?'",
    "SHELL": "bash",
    "VALUE...": "AA",
}

FLIGHT = (
    '{"carrier":"AA","dep_delay":null,"tailnum":"N2","time_hour":"2013-01-01T06:00:00.000000Z"}'
)
PRINTS_FLIGHTS = Recipe(FLIGHT)
PACKS_FLIGHTS = Recipe(FLIGHT, "rm flights.tv; LINE; tupleview cat flights.tv")
COPIES_FLIGHTS = Recipe(FLIGHT, "LINE; tupleview cat new.tv")
# A line of a console block must also print what the docs show below it.
AS_SHOWN = Recipe()

# Each runs in a new copy of what `make-fixtures` makes.
RECIPES = {
    "tupleview COMMAND --help": Recipe("--schema"),
    "tupleview completions SHELL": Recipe("complete -F"),
    "tupleview pack INPUT -o FILE": PACKS_FLIGHTS,
    "tupleview pack flights.csv -o flights.tv --null NA": PACKS_FLIGHTS,
    "tupleview pack flights.jsonl -o flights.tv": PACKS_FLIGHTS,
    "tupleview pack flights.parquet -o flights.tv": PACKS_FLIGHTS,
    "tupleview pack --append": Recipe(
        FLIGHT, "LINE flights.jsonl -o folder; tupleview get folder 7"
    ),
    "iconv -f WINDOWS-1252 -t UTF-8 in.csv | tupleview pack - -o out.tv": Recipe(
        '{"city":"Tromsø","n":1}', "LINE; tupleview cat out.tv"
    ),
    r"tupleview cat a.tv -o a.csv --verbatim --null '\N'": Recipe(
        script="mv a.csv expected; LINE; diff a.csv expected"
    ),
    r"tupleview pack a.csv -o b.tv --verbatim --null '\N' --schema SCHEMA": Recipe(
        script="LINE; tupleview cat b.tv | diff - a.jsonl"
    ),
    "tupleview cat PATH": PRINTS_FLIGHTS,
    "tupleview cat flights.tv": PRINTS_FLIGHTS,
    "tupleview cat --offset N": Recipe("1\n", "LINE flights.tv | wc -l"),
    "tupleview cat flights.tv --columns carrier,dep_delay --limit 5": Recipe(
        '{"carrier":"EV","dep_delay":33}', "LINE | tail -n 1"
    ),
    "tupleview cat flights.tv --to csv": Recipe("AA,,N2,2013-01-01T06:00:00.000000Z\n"),
    "tupleview cat flights.tv --to arrow": Recipe(
        FLIGHT, "LINE >out; tupleview pack out -o out.tv; tupleview cat out.tv"
    ),
    "tupleview cat flights.tv -o flights.parquet": Recipe(
        "PAR1", "rm flights.parquet; LINE; head -c 4 flights.parquet"
    ),
    # No directory that MuduDB wrote for golden/ has a table of that name.
    "tupleview cat mudu/data --table orders -o orders.parquet": Recipe(
        "PAR1", "LINE; head -c 4 orders.parquet", {"orders": "composite_key"}
    ),
    "tupleview get PATH ROW...": PRINTS_FLIGHTS,
    "tupleview find PATH VALUE...": PRINTS_FLIGHTS,
    "tupleview verify PATH": Recipe("ok"),
    "tupleview inspect PATH": Recipe("dep_delay"),
    "tupleview inspect golden/mududb/damaged_rows/data --row 3": Recipe(status=1),
    "tupleview migrate": Recipe(FLIGHT, "LINE flights.tv -o new.tv; tupleview cat new.tv"),
    "tupleview migrate PATH -o NEW": COPIES_FLIGHTS,
    "tupleview migrate v1.tv -o v2.tv --schema 'id:i64, name:text, email:text?'"
    " --rename login=name": Recipe(
        '{"id":7,"name":"al","email":null}', "LINE; tupleview cat v2.tv"
    ),
    "tupleview salvage": Recipe(FLIGHT, "LINE flights.tv -o new.tv; tupleview cat new.tv"),
    "tupleview salvage FILE -o NEW": COPIES_FLIGHTS,
    """echo '{"id":7,"name":"al"}' | tupleview encode --schema 'id:i32, name:text'"""
    " --format mududb": AS_SHOWN,
    "tupleview encode --format spark": Recipe(
        "00000000000000000700000000000000\n", """echo '{"id":7}' | LINE --schema id:i64"""
    ),
    "echo 00000007 | tupleview decode --schema id:i32 --format mududb": AS_SHOWN,
    "tupleview decode --explain": Recipe(
        "00 00 00 07", "echo 00000007 | LINE --schema id:i32 --format mududb"
    ),
    "tupleview schema id:i64 --to fory": AS_SHOWN,
    "tupleview schema S --to fory-hash": Recipe("533\n"),
    "tupleview schema --from-fory HEX": Recipe("id:i64\n"),
}

BENCHMARKS = "it is part of measuring this repository, and no use of the library"
FUZZING = "it fuzzes this repository, as the `fuzz` stage does"

# The other lines of shell, by their page and how they start.
SKIPPED = {
    ("README.md", "cargo run --release --example quickstart"): "test_rust.py runs that example",
    ("README.md", "cargo test "): "the `test` stage runs it",
    ("README.md", "cargo install --path cli"): "it is an optimised build of the command under test",
    ("README.md", "pip install ./python"): "it is an optimised build of the package under test",
    ("docs/command.md", "cargo install --path cli"): "it is the same line as in the README",
    ("docs/python.md", "pip install ./python"): "it is the same line as in the README",
    ("docs/python.md", "pip wheel ./python"): "it is an optimised build of the package under test",
    ("docs/mududb.md", "cargo bench "): BENCHMARKS,
    ("docs/performance.md", "cargo run "): BENCHMARKS,
    ("docs/performance.md", "cargo build "): BENCHMARKS,
    ("docs/performance.md", "cd benches/peers"): BENCHMARKS,
    ("docs/performance.md", "mkdir -p target"): BENCHMARKS,
    ("docs/performance.md", "RUSTFLAGS="): BENCHMARKS,
    ("docs/performance.md", "valgrind "): BENCHMARKS,
    ("docs/performance.md", "objdump "): BENCHMARKS,
    ("docs/safety.md", "cargo install cargo-fuzz"): FUZZING,
    ("docs/safety.md", "fuzz/run "): FUZZING,
    ("docs/safety.md", "fuzz/cover"): FUZZING,
}
