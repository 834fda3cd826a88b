class HardwareMap:
    def __init__(self, env: object) -> None:
        self.env = env
