# shellcheck shell=bash
# For the commands that run a module's test classes for longer than a test may. Source it from the project's root.

# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh

# Prints the class path of a module's tests, having built them if a source has changed. Further arguments go to Maven.
# It is a copy, so that neither another build nor `mvn clean` disturbs a long run.
test_class_path() {
    local module=$1 jdk place
    local copy=$PWD/.build/tests/$module
    shift
    if [[ ! -e $copy/classpath || -n $(find pom.xml ./*/pom.xml ./*/src -newer "$copy/classpath" -print -quit) ]]; then
        require_maven
        jdk=$(find_jdk) || return
        echo "building $module" >&2
        JAVA_HOME=$jdk mvn -B -q -Dstyle.color=never -pl "$module" -am "$@" test-compile dependency:build-classpath \
            -Dmdep.outputFile=target/test-classpath >&2 || return
        rm -rf "$copy"
        mkdir -p "$copy"
        local places=()
        while read -r place; do
            if [[ -d $place ]]; then
                cp -r "$place" "$copy/${#places[@]}"
                places+=("$copy/${#places[@]}")
            elif [[ -e $place ]]; then
                places+=("$place")
            fi
        done < <(printf '%s\n' "$module"/target/{classes,test-classes} "$(<"$module/target/test-classpath")" | tr : '\n')
        (IFS=: && echo "${places[*]}") >"$copy/classpath"
    fi
    cat "$copy/classpath"
}
