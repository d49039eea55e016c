# shellcheck shell=bash
# `davit migrate` and `davit audit` on a Kubernetes that lacks the in-tree driver, on like servers.

# shellcheck source=lab/manual/migrate125.sh
source "$LAB/manual/migrate125.sh"
# shellcheck disable=SC2034 # the functions above read it
kubernetes=1.34.3
