from argparse import ArgumentParser, Namespace


def add_parse_arguments() -> ArgumentParser:
    parser = ArgumentParser()
    parser.add_argument("--outdir")
    parser.add_argument("--ninja", action="store_true")
    parser.add_argument("--platform", action="append", default=[])
    parser.add_argument("--tag", action="append", default=[])
    return parser


def parse_arguments(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    return parser.parse_args(arguments)


class TwisterEnv:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.hwm: object = None

    def get_toolchain(self) -> None:
        self.toolchain = "host"
