"""What an image builder gives to the test rule."""

ZtestImageInfo = provider(
    "A firmware image. The default runfiles of its target travel with it.",
    fields = {
        "image": "File: what `ztest-runner run` is given, a build directory or an executable.",
    },
)
