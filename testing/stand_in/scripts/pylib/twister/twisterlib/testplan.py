import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from .error import TwisterException


@dataclass
class Platform:
    name: str
    type: str
    arch: str


@dataclass
class Suite:
    id: str
    source_dir: str
    filter: str = ""
    tags: list[str] = field(default_factory=list)
    extra_args: list[str] = field(default_factory=list)
    extra_configs: list[str] = field(default_factory=list)
    platform_allow: list[str] = field(default_factory=list)
    integration_platforms: list[str] = field(default_factory=list)


@dataclass
class Instance:
    testsuite: Suite
    platform: Platform
    build_dir: str
    status: str = "None"
    reason: str = ""

    def setup_handler(self, _env: object) -> None:
        """No option of the stand-in's builds depends on how they are run."""


def scan_testsuite_path(_path: str) -> tuple[list[str], list[str]]:
    return [], []


class TestPlan:
    TESTSUITE_FILENAME = "testcase.yaml"

    def __init__(self, env: Any) -> None:
        self.env, self.options = env, env.options
        self.suites: list[Suite] = []
        self.instances: dict[str, Instance] = {}

    def add_configurations(self) -> None:
        self.platforms = [
            Platform("native_sim/native", "native", "posix"),
            Platform("qemu_cortex_m0/nrf51822", "qemu", "arm"),
            Platform("bbc_microbit/nrf51822", "mcu", "arm"),
        ]
        self.platform_names = [platform.name for platform in self.platforms]
        self.default_platforms = self.platform_names[:1]

    def platform(self, name: str) -> Platform:
        for platform in self.platforms:
            if name in (platform.name, platform.name.split("/")[0]):
                return platform
        raise TwisterException(f"unrecognized platform - {name}")

    def add_testsuites(self) -> None:
        for root in self.options.testsuite_root:
            for directory, _, names in os.walk(root):
                for name in {"sample.yaml", self.TESTSUITE_FILENAME}.intersection(names):
                    content = yaml.safe_load(Path(directory, name).read_text(encoding="utf-8"))
                    for scenario, own in content["tests"].items():
                        keys = content.get("common", {}) | own
                        known = {key: keys[key] for key in keys if key in Suite.__annotations__}
                        self.suites.append(Suite(scenario, directory, **known))

    def discover(self) -> None:
        self.add_configurations()
        self.add_testsuites()

    def load(self) -> None:
        for platform in map(self.platform, self.options.platform):
            for suite in self.suites:
                name = f"{platform.name}/{suite.id}"
                instance = Instance(suite, platform, f"{self.options.outdir}/{name}")
                allowed = [self.platform(allowed) for allowed in suite.platform_allow]
                if allowed and platform not in allowed:
                    instance.reason = "Not in testsuite platform allow list"
                if self.options.tag and not set(self.options.tag).intersection(suite.tags):
                    instance.reason = "Command line testsuite tag filter"
                if instance.reason:
                    instance.status = "filtered"
                elif suite.extra_configs:
                    overlay = Path(instance.build_dir, "twister/testsuite_extra.conf")
                    overlay.parent.mkdir(parents=True)
                    overlay.write_text("\n".join(suite.extra_configs))
                self.instances[name] = instance
