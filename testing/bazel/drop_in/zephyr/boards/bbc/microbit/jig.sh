#!/bin/sh
# Stands for a board's own Python runner. It gets the image, `--dev-id` and the probe.
[ "$2" = --dev-id ] && exec pyocd load --target=nrf51822 --uid "$3" "$1"
exit 2
