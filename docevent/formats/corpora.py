"""The corpora that a job can name. Official files are downloaded once and verified."""

from dataclasses import dataclass
from pathlib import Path

from docevent import storage
from docevent.errors import UserError

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    format: str
    url: str
    checksums: dict[str, str]  # SHA-256 of each file under `url`
    split: str  # where a split lies once the files are there; `{}` stands for its name
    by_hand: bool = False  # `url` is a page from which the user downloads the files


CORPORA = {
    "sample": Corpus("records", "", {}, str(Path(__file__).parents[1] / "sample" / "{}.jsonl")),
    "rams": Corpus(
        "rams",
        "https://nlp.jhu.edu/rams",
        {"RAMS_1.0c.tar.gz": "cbcbec6759d520afe565d065c8086925120a42609bd0ad8ed79f49f0ccd68b54"},
        "RAMS_1.0c/data/{}.jsonlines",
    ),
    "wikievents": Corpus(
        "wikievents",
        "https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data",
        {
            "train.jsonl": "c422502da583b1c9294077644c78a647d41ff133fb8c522cbdcc085e9dc081e4",
            "dev.jsonl": "74a6cbef44c44f1add6882e54f0a966f0f1a35cc260f3079de1fe4312eabe285",
            "test.jsonl": "9885c0d94e4099d202a9f568c98c353055d600041f48f5fa96bcd569cc496c02",
            "coref/dev.jsonlines": (
                "e2ae3005f3cb717fc23e08c41c01ed4cfb395e79e547d5760cf1752a0022e472"
            ),
            "coref/test.jsonlines": (
                "d01a8efca741995ab5e225743f8d33ba6317fe6bd6740dabab00b081e3e30d7e"
            ),
        },
        "{}.jsonl",
    ),
    "docee": Corpus(
        "docee",
        "https://drive.google.com/drive/folders/1_cRnc2leAmOKT9Ma8koz6X8Ivl-_lapp",
        {},
        "normal_setting/{}.json",
        by_hand=True,
    ),
}


def how_to_get(name: str) -> str:
    corpus = CORPORA[name]
    if not corpus.by_hand:
        return f"Download {name}, unless that is done."
    files = ", ".join(corpus.split.format(split) for split in SPLITS)
    return (
        f"Download {files} from {corpus.url} and put them under {storage.cache(name)}, "
        f"or name your own copies in data.train, data.dev and data.test with "
        f"data.format={corpus.format}."
    )


def fetch(name: str) -> dict[str, str]:
    """The local file of each split."""
    import pooch

    corpus = CORPORA[name]
    folder = storage.cache(name)
    pooch.get_logger().setLevel("WARNING")
    for file, checksum in corpus.checksums.items():
        url, target = f"{corpus.url}/{file}", folder / file
        unpack = pooch.Untar(extract_dir=".") if file.endswith(".tar.gz") else None
        try:
            pooch.retrieve(url, checksum, target.name, target.parent, processor=unpack)
        except ValueError:
            raise UserError(
                f"{url} is not the published file: its SHA-256 should be {checksum}. "
                "If you trust your own copy, name it in data.train, data.dev and data.test."
            ) from None
        except OSError as error:
            raise UserError(
                f"Cannot download {url} ({type(error).__name__}). Try again, or put it at {target}."
            ) from error
    paths = {split: str(folder / corpus.split.replace("{}", split)) for split in SPLITS}
    if corpus.by_hand and not all(map(storage.exists, paths.values())):
        raise UserError(f"The corpus {name} is not here. {how_to_get(name)}")
    return paths
