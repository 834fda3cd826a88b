//! The settings of a build that west made, which names none of its application's scenarios.

use std::collections::BTreeMap;

use crate::image::{HarnessKind, Image, Settings};

/// Gives `image` the settings that its scenarios agree on. Returns a note if they are not certain.
pub fn settle(
    image: &mut Image,
    scenarios: &BTreeMap<String, Settings>,
    common: &Settings,
) -> Option<String> {
    let first = scenarios.values().next().unwrap_or(common);
    if scenarios.values().all(|settings| settings == first) {
        image.set_settings(first.clone());
        return None;
    }
    let with_harness = |is_wanted: fn(HarnessKind) -> bool| -> Vec<(&String, &Settings)> {
        let is_run = |settings: &Settings| {
            !settings.is_build_only()
                && !settings.lacks_shell_commands()
                && is_wanted(settings.harness())
        };
        scenarios
            .iter()
            .filter(|(_, settings)| is_run(settings))
            .collect()
    };
    let ztest = with_harness(|harness| matches!(harness, HarnessKind::Ztest));
    let console = with_harness(|harness| harness.has_one_verdict());
    let unsupported = with_harness(|harness| matches!(harness, HarnessKind::Unsupported(_)));

    let has_only_ztest = console.is_empty() && unsupported.is_empty();
    let is_judged_as_ztest = !ztest.is_empty() && (has_only_ztest || !image.config.lacks_ztest());
    let mut settings = common.clone();
    if !is_judged_as_ztest {
        let Some((_, chosen)) = console.first() else {
            // No scenario can be run here, so any one of them gives the reason for refusing the build.
            let refused = unsupported.first().map_or(first, |(_, settings)| settings);
            image.set_settings(refused.clone());
            return None;
        };
        settings.harness.clone_from(&chosen.harness);
        let agree = |(_, other): &(_, &Settings)| {
            (&other.harness, &other.harness_config) == (&chosen.harness, &chosen.harness_config)
        };
        if !console.iter().all(agree) {
            settings.harness_config = None;
            image.possible_scenarios = console.iter().map(|(name, _)| name.to_string()).collect();
            image.set_settings(settings);
            return None;
        }
        settings.harness_config.clone_from(&chosen.harness_config);
    }
    image.set_settings(settings);
    let names: Vec<_> = scenarios.keys().map(String::as_str).collect();
    Some(format!(
        "{} runs with the common settings of its scenarios; --scenario says which it is: {}",
        image.path.display(),
        names.join(", ")
    ))
}
