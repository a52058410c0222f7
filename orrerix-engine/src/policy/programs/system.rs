//! Programs that act on the machine as a whole, or on other machines.

use super::args::Args;
use super::{Call, ordinary, verbs};
use crate::policy::effect::{Effect, among};
use crate::policy::trace::Trace;

const ADMINISTRATION: &str = "
    adduser chroot chsh diskutil fdisk groupadd halt insmod iptables mkfs mkswap modprobe mount nft
    nsenter parted passwd poweroff reboot setcap shutdown swapoff swapon ufw umount useradd userdel
    usermod visudo wipefs";

const PACKAGE_MANAGERS: &str = "apk apt apt-get brew dnf dpkg flatpak pacman port snap yum zypper";

const CLOUDS: &str = "
    ansible ansible-playbook aws az doctl fly flyctl gcloud gsutil helm heroku kubectl netlify
    pulumi vercel";

/// Words by which most tools are asked only to look.
const LOOKS: &str = "
    cat config describe diff explain get help info is-active lint list logs ls plan policy preview
    search show status template top validate version";

const SYSTEM: Effect = Effect::Risky("change the system's services or settings");

pub(super) fn follow(trace: &mut Trace<'_>, call: &Call<'_>) -> bool {
    let args = Args::new(call.args, "-n --context --namespace --profile --region");
    let looks = args
        .operands
        .iter()
        .take(3)
        .any(|word| among(word.split('-').next().unwrap_or(word), LOOKS));
    let (verb, _) = verbs(call, "");
    let effect = match call.name {
        "mount" if call.args.is_empty() => None,
        _ if call.is(ADMINISTRATION) || call.name.starts_with("mkfs.") => Some(Effect::PRIVILEGE),
        _ if call.is(PACKAGE_MANAGERS) => {
            let asks = looks || verb == "shellenv" || args.has("-l -L -Q -s --prefix");
            (!asks).then_some(Effect::INSTALL)
        }
        "systemctl" | "service" | "launchctl" => {
            (!looks && !call.has("is-active")).then_some(SYSTEM)
        }
        "crontab" => (!args.has("-l")).then_some(SYSTEM),
        "defaults" => (verb != "read").then_some(SYSTEM),
        "sysctl" => call.args.iter().any(|arg| arg.contains('=')).then_some(SYSTEM),
        "pkill" | "killall" => {
            Some(Effect::Risky("end processes by name, which may not be its own"))
        }
        "kill" => (call.args.iter().skip(1).any(|arg| arg == "-1"))
            .then_some(Effect::Risky("end all of your processes")),
        "security" | "secret-tool" | "pass" | "op" | "vault" | "keyring" | "ssh-add" => {
            Some(Effect::CREDENTIALS)
        }
        "gpg" => {
            args.has("--export-secret-keys --export-secret-subkeys").then_some(Effect::CREDENTIALS)
        }
        "ssh" | "sftp" | "ssh-copy-id" => Some(Effect::REMOTE),
        _ if call.is(CLOUDS) => {
            let secret = |word: &&str| {
                ["secret", "token", "password", "credential"].iter().any(|part| word.contains(part))
            };
            if args.operands.iter().any(secret) {
                Some(Effect::CREDENTIALS)
            } else {
                (!looks).then_some(Effect::REMOTE)
            }
        }
        "terraform" | "tofu" | "cdk" | "serverless" | "wrangler" | "firebase"
            if among(verb, "apply deploy destroy import publish") =>
        {
            Some(Effect::REMOTE)
        }
        "dropdb" => Some(Effect::Risky("destroy a database")),
        "docker" | "podman" | "docker-compose" => container(trace, call),
        _ => return false,
    };
    effect.into_iter().for_each(|effect| trace.note(effect));
    ordinary(trace, call);
    true
}

fn container(trace: &mut Trace<'_>, call: &Call<'_>) -> Option<Effect> {
    let mounts = call
        .args
        .windows(2)
        .filter(|pair| among(&pair[0], "-v --volume"))
        .map(|pair| pair[1].as_str());
    for mount in mounts.chain(call.args.iter().filter_map(|arg| arg.strip_prefix("--volume="))) {
        if let Some((source, _)) = mount.split_once(':') {
            trace.note_each(
                if mount.ends_with(":ro") { Effect::Search } else { Effect::Build },
                [source],
            );
        }
    }
    match verbs(call, "-f -H --context --file") {
        _ if call.has("--privileged --pid=host") => Some(Effect::PRIVILEGE),
        ("push", _) | (_, "push") => Some(Effect::RELEASE),
        ("login", _) => Some(Effect::CREDENTIALS),
        (_, "prune") | ("volume", "rm") => Some(Effect::Risky("destroy containers' data")),
        _ => None,
    }
}
