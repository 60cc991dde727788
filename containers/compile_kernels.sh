#!/bin/sh
# Runs each kernel once, to fill the cache: SEMgsa's, and SourceSet's for two groups and for any term,
# each in single precision (auto) and in double (mle).
set -eu
cd "$(mktemp -d)"
pathsource demo --quiet --threads 1 --out demo >/dev/null

run_source_set() {
    source-set --quiet --graphs demo/steps/graphs.zip --expression demo/steps/expression.parquet \
        --samples demo/inputs/samples.tsv --out result "$@"
}
run_source_set --covariance mle --reference control
for covariance in auto mle; do
    run_source_set --covariance $covariance --formula "~ batch * group" --term batch:group --levels batch=spring,group=control
done
