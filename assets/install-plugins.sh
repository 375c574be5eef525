#!/bin/sh
# Makes $JENKINS_HOME/plugins hold exactly the plugins in plugins.lock, whose lines are "SHA256 ID VERSION".
#
#   INSTAR_FILES_DIR        holds plugins.lock and admin.groovy
#   INSTAR_DOWNLOAD_URL     a site in the layout of updates.jenkins.io; if unset, only kept archives are used
#   INSTAR_ADMIN_HOOK       if set, Jenkins runs admin.groovy at boot
#   INSTAR_TERMINATION_LOG  gets the reason for a failure
#   INSTAR_ATTEMPTS         for each archive (5)
#   INSTAR_RETRY_SECONDS    before the second attempt, and doubling (2)
set -eu

lock=$INSTAR_FILES_DIR/plugins.lock
state=$JENKINS_HOME/instar
archives=$state/archives
attempts=${INSTAR_ATTEMPTS:-5}

# Why the script would have failed, were it to stop now. Never the URL, which may hold a password.
failure="Cannot write to the Jenkins home. Check the volume's free space and owner."
report() {
  [ "$?" -eq 0 ] || printf '%s\n' "$failure" | tee "$INSTAR_TERMINATION_LOG" >&2
}
trap report EXIT

fail() {
  failure=$1
  exit 1
}

intact() {
  [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$sha256  -" ]
}

# Sets $problem when it fails.
download() {
  path=download/plugins/$id/$version/$id.hpi
  code=0
  reply=$(curl --silent --location --globoff --proto '=http,https' --max-filesize 1073741824 \
    --connect-timeout 20 --speed-limit 1024 --speed-time 60 --max-time 1800 \
    --write-out '%{http_code} %{content_type}' --output "$state/partial" --url "$INSTAR_DOWNLOAD_URL/$path") || code=$?
  case "$code $reply" in
    '0 200'*) intact "$state/partial" && return; problem="its SHA-256 is not the locked $sha256" ;;
    '0 '*text/plain*) problem="the site answered HTTP ${reply%% *} ($(head -c 300 "$state/partial" | tr -cd ' -~'))" ;;
    '0 '*) problem="the site answered HTTP ${reply%% *}" ;;
    [567]' '*) problem='the site cannot be reached' ;;
    '23 '*) exit 1 ;;
    '28 '*) problem='the site is too slow' ;;
    '35 '* | '60 '*) problem="the site's TLS certificate or settings were refused" ;;
    '63 '*) problem='it is over 1 GiB' ;;
    *) problem="curl failed with code $code" ;;
  esac
  return 1
}

fetch() {
  [ -n "${INSTAR_DOWNLOAD_URL:-}" ] ||
    fail "Plugin $id $version is not on the volume, and there is no site to fetch it from. Set an upstream URL or add an UpdateCenter."
  attempt=1
  pause=${INSTAR_RETRY_SECONDS:-2}
  until download; do
    rm -f "$state/partial"
    [ "$attempt" -lt "$attempts" ] ||
      fail "Cannot fetch plugin $id $version after $attempt attempts: $problem. Check that the update site serves this release."
    echo "Trying $id $version again: $problem."
    sleep "$pause"
    attempt=$((attempt + 1))
    pause=$((pause * 2))
  done
  mv "$state/partial" "$archives/$sha256"
}

[ -r "$lock" ] || fail "$lock is missing. Check that no podTemplate mount hides it."
mkdir -p "$archives" "$JENKINS_HOME/plugins" "$JENKINS_HOME/init.groovy.d"

# The installed set is not touched until the whole new one is at hand.
while read -r sha256 id version; do
  intact "$archives/$sha256" || fetch
done <"$lock"

# Unpacked copies and the .disabled and .pinned markers go too. The folder itself may be a mount point.
find "$JENKINS_HOME/plugins/" -mindepth 1 -maxdepth 1 -exec rm -rf {} +
while read -r sha256 id version; do
  cp "$archives/$sha256" "$JENKINS_HOME/plugins/$id.jpi"
done <"$lock"

# The archives of this set and of the one before it stay, so that neither a restart nor a rollback needs the network.
touch "$state/current.lock" "$state/previous.lock"
if [ "$(cat "$lock")" != "$(cat "$state/current.lock")" ]; then
  cat "$lock" >"$state/next.lock"
  [ ! -s "$state/current.lock" ] || mv "$state/current.lock" "$state/previous.lock"
  mv "$state/next.lock" "$state/current.lock"
fi
kept=$(cat "$state/current.lock" "$state/previous.lock")
for archive in "$archives"/*; do
  case $kept in
    *"${archive##*/}"*) ;;
    *) rm -f "$archive" ;;
  esac
done

hook=$JENKINS_HOME/init.groovy.d/instar-admin.groovy
rm -f "$hook"
[ -z "${INSTAR_ADMIN_HOOK:-}" ] || cat "$INSTAR_FILES_DIR/admin.groovy" >"$hook"

# A Jenkins that believes it last ran this version shows no upgrade wizard.
if [ -n "${JENKINS_VERSION:-}" ]; then
  printf %s "$JENKINS_VERSION" >"$JENKINS_HOME/jenkins.install.UpgradeWizard.state"
  printf %s "$JENKINS_VERSION" >"$JENKINS_HOME/jenkins.install.InstallUtil.lastExecVersion"
fi

echo "Installed $(wc -l <"$lock") plugins."
