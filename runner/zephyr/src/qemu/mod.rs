//! The QEMU command line that Zephyr's build has baked into its `run_qemu` target.

mod find;

use std::path::{Path, PathBuf};

use memchr::memmem;
use ztest_core::text::shell_line;

const NINJA_TARGET: &str = "CMakeFiles/run_qemu";
const PROGRAM: &str = "qemu-system-";

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub program: PathBuf,
    /// The arguments as built, with paths into the build directory updated if it has moved.
    pub arguments: Vec<String>,
    pub dir: PathBuf,
}

impl Launch {
    /// `dir` is where the build is now.
    pub fn from_ninja(ninja: &[u8], dir: &Path) -> Option<Self> {
        Self::parse(&ninja_command(ninja)?, dir)
    }

    pub fn from_makefile(rules: &[u8], dir: &Path) -> Option<Self> {
        let rules = String::from_utf8_lossy(rules);
        let command = rules.lines().find(|line| line.contains(PROGRAM))?;
        Self::parse(&command.replace("$$", "$"), dir)
    }

    /// `cd BUILD && [cmake -E touch FIFO &&] qemu-system-... ARGUMENTS`
    fn parse(command: &str, dir: &Path) -> Option<Self> {
        let words = shlex::split(command).filter(|_| !command.contains('\0'))?;
        let mut steps = words.split(|word| word == "&&");
        // Make runs it in the build directory, and so has no `cd`.
        let built_in = steps
            .clone()
            .find_map(|step| step.strip_prefix(&["cd".to_owned()])?.first().cloned())
            .or_else(|| {
                let paths = words
                    .iter()
                    .filter_map(|word| word.rsplit(['=', ',']).next());
                let image = paths
                    .filter_map(|path| path.rsplit_once("/zephyr/"))
                    .rfind(|(_, name)| !name.contains('/'));
                image.map(|(dir, _)| dir.to_owned())
            });
        let (program, arguments) = steps
            .rfind(|step| {
                step.first()
                    .is_some_and(|program| program.contains(PROGRAM))
            })?
            .split_first()?;
        let relocate = |argument: &String| match &built_in {
            Some(old) => relocated(argument, old.trim_end_matches('/'), &dir.to_string_lossy()),
            None => argument.clone(),
        };
        Some(Self {
            program: program.into(),
            arguments: arguments.iter().map(relocate).collect(),
            dir: dir.to_owned(),
        })
    }

    /// The arguments that we run QEMU with. The console is moved to standard output. The pid file
    /// is left out, because it would stop a second run of the same build.
    pub fn arguments_for_us(&self) -> Vec<String> {
        let mut ours = Vec::new();
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.split(',').any(|option| option == "id=con") {
                true => ours.push("stdio,id=con,mux=on,signal=off".to_owned()),
                false if argument == "-pidfile" => drop(arguments.next()),
                false => ours.push(argument.clone()),
            }
        }
        ours
    }

    /// Whether the guest's clock jumps over its sleeps, and its processor runs no faster than 16 MHz.
    pub fn has_fast_clock(&self) -> bool {
        let Some(icount) = self.arguments.windows(2).rfind(|pair| pair[0] == "-icount") else {
            return false;
        };
        let mut options = icount[1].split(',');
        // An instruction takes 2 to the power of `shift` nanoseconds.
        let shift =
            (options.clone()).find_map(|option| option.strip_prefix("shift=")?.parse::<u32>().ok());
        shift.is_some_and(|shift| shift >= 6) && options.any(|option| option == "sleep=off")
    }

    /// The images that it loads.
    pub fn files_in_build(&self) -> Vec<PathBuf> {
        let loaded = self
            .arguments
            .windows(2)
            .filter_map(|pair| match pair[0].as_str() {
                "-kernel" | "-bios" => Some(pair[1].clone()),
                "-device" | "-drive" => Some(
                    pair[1]
                        .replace(",,", "\0")
                        .split(',')
                        .find_map(|option| option.strip_prefix("file="))?
                        .replace('\0', ","),
                ),
                _ => None,
            });
        loaded
            .map(PathBuf::from)
            .filter(|file| file.starts_with(&self.dir))
            .collect()
    }

    /// Makes QEMU load `new` instead of `old`.
    pub fn replace_file(&mut self, old: &Path, new: &Path) {
        let (old, new) = (old.to_string_lossy(), new.to_string_lossy());
        let as_option = |path: &str| format!("file={}", path.replace(',', ",,"));
        for argument in &mut self.arguments {
            *argument = if *argument == old {
                new.to_string()
            } else {
                argument.replace(&as_option(&old), &as_option(&new))
            };
        }
    }

    /// Writes a minimal build.ninja that holds only this command.
    pub fn as_ninja(&self) -> String {
        let command = shell_line(
            [self.program.to_string_lossy().into_owned()]
                .iter()
                .chain(&self.arguments),
        );
        let command = format!(
            "{} && {command}",
            shell_line(["cd", &self.dir.to_string_lossy()])
        );
        format!(
            "build zephyr/{NINJA_TARGET}: CUSTOM_COMMAND\n  COMMAND = {}\n",
            command.replace('$', "$$")
        )
    }
}

fn relocated(argument: &str, old: &str, new: &str) -> String {
    // Inside a list of options, a comma is written twice.
    let as_value = |dir: &str| format!("={}/", dir.replace(',', ",,"));
    match argument.strip_prefix(old) {
        Some(inside) if inside.is_empty() || inside.starts_with('/') => format!("{new}{inside}"),
        _ => argument.replace(&as_value(old), &as_value(new)),
    }
}

fn ninja_command(ninja: &[u8]) -> Option<String> {
    let line_at = |at: usize| {
        let start = memchr::memrchr(b'\n', &ninja[..at]).map_or(0, |end| end + 1);
        &ninja[start..]
    };
    let is_whole_name =
        |at: &usize| matches!(ninja.get(at + NINJA_TARGET.len()), Some(b' ' | b':'));
    let rule = memmem::find_iter(ninja, NINJA_TARGET)
        .filter(is_whole_name)
        .map(line_at)
        .find(|rule| rule.starts_with(b"build ") && is_rule_for_target(rule))?;
    let command = rule
        .split(|&byte| byte == b'\n')
        .nth(1)?
        .trim_ascii()
        .strip_prefix(b"COMMAND = ")?;
    Some(
        String::from_utf8_lossy(command)
            .split("$$")
            .map(|part| part.replace("$ ", " ").replace("$:", ":"))
            .collect::<Vec<_>>()
            .join("$"),
    )
}

/// Checks the rule's output, since other rules name the target as an input.
fn is_rule_for_target(rule: &[u8]) -> bool {
    rule["build ".len()..]
        .split(|byte| b" :".contains(byte))
        .next()
        .is_some_and(|output| output.ends_with(NINJA_TARGET.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWISTERS: &str = "build zephyr/run_qemu: phony zephyr/CMakeFiles/run_qemu\n\n\
        build zephyr/CMakeFiles/run_qemu | ${cmake_ninja_workdir}zephyr/CMakeFiles/run_qemu: CUSTOM_COMMAND zephyr/zephyr.elf\n  \
        COMMAND = cd \"/old/a $$b\" && /usr/bin/cmake -E touch \"/old/a $$b/qemu-fifo\" && /sdk/qemu-system-arm -machine lm3s6965evb -pidfile qemu.pid \
        -chardev \"pipe,id=con,mux=on,path=/old/a $$b/qemu-fifo\" -serial chardev:con -icount shift=6,align=off \
        -device \"loader,file=/old/a $$b/zephyr/main.elf\" -kernel \"/old/a $$b/zephyr/zephyr.elf\"\n";

    #[test]
    fn the_builds_command_line_is_kept_but_for_its_console_its_pid_file_and_its_old_place() {
        let launch = Launch::from_ninja(TWISTERS.as_bytes(), "/new/x,y".as_ref()).unwrap();
        assert_eq!(launch.program, Path::new("/sdk/qemu-system-arm"));
        assert_eq!(
            launch.arguments_for_us().join(" "),
            "-machine lm3s6965evb -chardev stdio,id=con,mux=on,signal=off -serial chardev:con -icount shift=6,align=off \
             -device loader,file=/new/x,,y/zephyr/main.elf -kernel /new/x,y/zephyr/zephyr.elf"
        );
        assert_eq!(
            launch.files_in_build(),
            ["/new/x,y/zephyr/main.elf", "/new/x,y/zephyr/zephyr.elf"].map(PathBuf::from)
        );
    }

    #[test]
    fn a_command_line_survives_a_bundle() {
        let launch = Launch::from_ninja(TWISTERS.as_bytes(), "/new $dir".as_ref()).unwrap();
        assert_eq!(
            Launch::from_ninja(launch.as_ninja().as_bytes(), &launch.dir),
            Some(launch)
        );
    }

    fn arguments(command: &str, dir: &str) -> Option<String> {
        Some(Launch::parse(command, dir.as_ref())?.arguments.join(" "))
    }

    #[test]
    fn only_what_was_inside_the_build_moves() {
        assert_eq!(
            arguments(
                "cd /b && qemu-system-arm -L /b -bios /b-tools/rom -kernel /b/k",
                "/new"
            )
            .unwrap(),
            "-L /new -bios /b-tools/rom -kernel /new/k"
        );
        assert_eq!(
            arguments("qemu-system-arm -kernel /zephyr/zephyr.elf", "/new").unwrap(),
            "-kernel /new/zephyr/zephyr.elf"
        );
    }

    #[test]
    fn a_build_moves_out_of_a_directory_with_a_comma() {
        assert_eq!(
            arguments(
                "cd /a,b && qemu-system-arm -device loader,file=/a,,b/k",
                "/new"
            )
            .unwrap(),
            "-device loader,file=/new/k"
        );
    }

    #[test]
    fn only_a_slow_guest_that_skips_its_sleeps_has_a_fast_clock() {
        for (arguments, is_fast) in [
            ("-icount shift=6,align=off,sleep=off", true),
            ("-icount shift=6,align=off,sleep=on", false),
            ("-icount shift=0,sleep=off", false),
            ("-icount shift=auto", false),
            ("-smp cpus=2", false),
        ] {
            let launch = Launch::parse(&format!("qemu-system-arm {arguments}"), "/b".as_ref());
            assert_eq!(launch.unwrap().has_fast_clock(), is_fast, "{arguments}");
        }
    }

    #[test]
    fn a_command_with_a_nul_is_none() {
        assert_eq!(arguments("qemu-system-arm 'a\0 b'", "/new"), None);
    }

    #[test]
    fn a_makefiles_command_moves_too() {
        let launch = Launch::from_makefile(
            b"run:\n\t/usr/bin/qemu-system-arm -kernel /old/zephyr/build/zephyr/zephyr.elf",
            "/new".as_ref(),
        )
        .unwrap();
        assert_eq!(launch.arguments, ["-kernel", "/new/zephyr/zephyr.elf"]);
    }
}
