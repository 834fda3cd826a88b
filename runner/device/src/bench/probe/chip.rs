//! Works out probe-rs's name for the chip, where that is certain.

use std::sync::LazyLock;

use probe_rs::Target;
use probe_rs::config::Registry;
use ztest_core::error::Error;

const MAX_CANDIDATES: usize = 20;
/// A shorter prefix, such as `stm`, suggests nothing useful.
const MIN_PREFIX: usize = 4;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    probe_rs_espressif::register_plugin();
    Registry::from_builtin_families()
});

/// Every chip that probe-rs knows. The first call also adds the driver of Espressif's USB probe.
pub(super) fn registry() -> &'static Registry {
    &REGISTRY
}

pub fn resolve(names: &[String]) -> Result<Target, Error> {
    let registry = registry();
    if let Some(target) = names
        .iter()
        .find_map(|name| registry.get_target_by_name(name).ok())
    {
        return Ok(target);
    }
    let hint = "name the chip with --chip, or with `chip` in the hardware map";
    if names.is_empty() {
        return Err(Error::usage("the image does not say which chip it is for").with_hint(hint));
    }
    let nearest = |name: &String| {
        let lengths = (MIN_PREFIX..=name.len()).rev();
        lengths
            .filter_map(|length| Some((length, registry.search_chips(name.get(..length)?))))
            .find(|(_, found)| !found.is_empty())
    };
    let mut candidates = names
        .iter()
        .filter_map(nearest)
        .max_by_key(|(length, _)| *length)
        .unwrap_or_default()
        .1;
    candidates.sort();
    candidates.dedup();
    let more = if candidates.len() > MAX_CANDIDATES {
        ", ..."
    } else {
        ""
    };
    candidates.truncate(MAX_CANDIDATES);
    let candidates = if candidates.is_empty() {
        "none is close".to_owned()
    } else {
        format!("candidates: {}{more}", candidates.join(", "))
    };
    Err(Error::usage(format!(
        "probe-rs has no single chip called `{}`",
        names.join("` or `")
    ))
    .with_detail(candidates)
    .with_hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chip_is_taken_only_when_it_is_certain() {
        let chip = |names: &[&str]| {
            resolve(
                &names
                    .iter()
                    .map(|name| (*name).to_owned())
                    .collect::<Vec<_>>(),
            )
            .map(|target| target.name)
        };
        assert_eq!(chip(&["nrf52840"]).unwrap(), "nRF52840_xxAA");
        assert_eq!(chip(&["RP2040_M0_0", "rp2040"]).unwrap(), "RP2040");
        assert_eq!(chip(&["esp32c3"]).unwrap(), "esp32c3");
        assert!(
            chip(&["nrf52832"]).unwrap_err().details
                == ["candidates: nRF52832_xxAA, nRF52832_xxAB"]
        );
        assert!(chip(&["stm32f401xe"]).unwrap_err().details[0].contains("STM32F401RE"));
        assert!(chip(&[]).unwrap_err().hints[0].contains("--chip"));
    }
}
