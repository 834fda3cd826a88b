class TwisterException(Exception):
    pass
