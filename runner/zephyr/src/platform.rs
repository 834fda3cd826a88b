//! Zephyr's names for board targets.

/// Either side may leave out the revision or the qualifiers, or use the names from before Zephyr 3.7.
pub fn same_platform(a: &str, b: &str) -> bool {
    fn parts(target: &str) -> (&str, Option<&str>, Option<&str>) {
        let (name, qualifiers) = target
            .split_once('/')
            .map_or((target, None), |(name, rest)| (name, Some(rest)));
        let (name, revision) = name
            .split_once('@')
            .map_or((name, None), |(name, rest)| (name, Some(rest)));
        (name, revision, qualifiers)
    }
    let ((name, revision, qualifiers), other) = (parts(a), parts(b));
    let agree = |a: Option<&str>, b: Option<&str>| a.is_none() || b.is_none() || a == b;
    a.replace('/', "_") == b.replace('/', "_")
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
