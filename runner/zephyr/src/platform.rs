//! Zephyr's names for board targets.

/// Splits `nrf5340dk/nrf5340/cpuapp` into `nrf5340dk` and `nrf5340/cpuapp`.
pub fn split_qualifiers(platform: &str) -> (&str, Option<&str>) {
    let (board, qualifiers) = platform.split_once('/').unzip();
    (board.unwrap_or(platform), qualifiers)
}

/// The spelling of twister's directories, and of the names from before Zephyr 3.7.
pub fn with_underscores(platform: &str) -> String {
    platform.replace('/', "_")
}

/// Either side may leave out the revision or the qualifiers, or use the names from before Zephyr 3.7.
pub fn same_platform(a: &str, b: &str) -> bool {
    fn parts(platform: &str) -> (&str, Option<&str>, Option<&str>) {
        let (board, qualifiers) = split_qualifiers(platform);
        let (name, revision) = board.split_once('@').unzip();
        (name.unwrap_or(board), revision, qualifiers)
    }
    let ((name, revision, qualifiers), other) = (parts(a), parts(b));
    let agree = |a: Option<&str>, b: Option<&str>| a.is_none() || b.is_none() || a == b;
    with_underscores(a) == with_underscores(b)
        || name == other.0 && agree(revision, other.1) && agree(qualifiers, other.2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn platforms_match_across_naming_schemes_but_not_across_cores_or_revisions() {
        for platform in [
            "nrf52840dk",
            "nrf52840dk_nrf52840",
            "nrf52840dk@1.0/nrf52840",
        ] {
            assert!(same_platform(platform, "nrf52840dk/nrf52840"), "{platform}");
        }
        assert!(!same_platform("nrf52840dk/nrf52811", "nrf52840dk/nrf52840"));
        assert!(!same_platform(
            "nrf52840dk@1/nrf52840",
            "nrf52840dk@2/nrf52840"
        ));
        assert!(!same_platform("nrf52840", "nrf52840dk"));
    }
}
