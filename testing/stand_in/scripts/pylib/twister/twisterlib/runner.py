from pathlib import Path
from typing import Any


class TwisterRunner:
    @staticmethod
    def get_cmake_filter_stages(_filter: str, _keywords: object) -> list[str]:
        return ["full"]


class ProjectBuilder:
    def __init__(self, instance: Any, _env: object, jobserver: Any) -> None:
        self.instance, self.jobserver = instance, jobserver

    def cmake(self, filter_stages: list[str]) -> None:
        instance, suite = self.instance, self.instance.testsuite
        command = ["cmake", f"-B{instance.build_dir}", "-DTC_RUNID=0", "-GNinja"]
        command += ["-DCONFIG_COMPILER_WARNINGS_AS_ERRORS=y", f"-S{suite.source_dir}"]
        command += [f"-D{argument}" for argument in suite.extra_args]
        overlay = Path(instance.build_dir, "twister/testsuite_extra.conf")
        if overlay.exists():
            command.append(f"-DOVERLAY_CONFIG={overlay}")
        self.jobserver.popen([*command, f"-DBOARD={instance.platform.name}"])
