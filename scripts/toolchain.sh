# shellcheck shell=bash
# Finds the JDK and Maven for the project's scripts. Source it.

# Prints the home of a JDK that can build Adverb: JAVA_HOME's, else the one on PATH, else any that is installed.
find_jdk() {
    local wanted=25 home on_path
    on_path=$(readlink -f "$(command -v java)" 2>/dev/null) || true
    for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
        "${HOME:-}"/{.sdkman/candidates/java,.jdks,.asdf/installs/java,.local/share/mise/installs/java}/*; do
        [[ -n $home && -x $home/bin/java && -x $home/bin/javac && -r $home/release ]] || continue
        if [[ $(<"$home/release") =~ JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= wanted)); then
            printf '%s\n' "$home"
            return
        fi
    done
    echo "${0##*/}: JDK $wanted or later is needed and none was found. Install one (the package openjdk-$wanted-jdk," \
        "or Temurin from https://adoptium.net), or set JAVA_HOME to it." >&2
    return 127
}

require_maven() {
    command -v mvn >/dev/null && return
    echo "${0##*/}: Maven is needed to build Adverb and 'mvn' is not on PATH. Install the package maven," \
        "or see https://maven.apache.org/install.html." >&2
    return 127
}

# Builds a module in place, unless no source is newer than its last build. Call it from the root of the checkout.
build_if_changed() {
    local jdk=$1 module=$2 built=$2/target/built
    if [[ -e $built && -z $(find pom.xml ./*/pom.xml ./*/src/main examples/*/{pom.xml,src/main} -newer "$built" -print -quit) ]]; then
        return
    fi
    require_maven || return
    echo "${0##*/}: building" >&2
    JAVA_HOME=$jdk mvn -B -q -Dstyle.color=never -Dmaven.test.skip -pl "$module" -am package >&2 && touch "$built"
}
