import re
from pathlib import Path
from types import SimpleNamespace


class CMakeCache:
    @staticmethod
    def from_file(path: Path) -> list[SimpleNamespace]:
        entries = re.findall(r"^(\w+):\w+=(.*)$", path.read_text(), re.MULTILINE)
        return [SimpleNamespace(name=name, value=value) for name, value in entries]
