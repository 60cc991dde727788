<tool id="pathsource_run" name="pathsource" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds which pathways changed, and which genes started the change</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
pathsource run
@EXPRESSION@
@SOURCE@
@NETWORKS@
#if $comparison.groups == 'table'
    $format_file_options('--contrasts', [$comparison.contrasts])
#else
    @CONTRAST@
#end if
$format_repeated_option('--methods', $advanced.methods)
@DESIGN@
@STATISTICS@
@PERMUTATIONS@
@PATHWAYS@
@SEMGSA@
--semgsa-edges=$advanced.semgsa_edges
@SOURCESET@
--sourceset-edges=$advanced.sourceset_edges
--steiner-genes=$advanced.steiner_genes
--out=output
@END@
    ]]></command>
    <expand macro="environment" form="pathsource"/>
    <inputs>
        <expand macro="expression"/>
        <expand macro="comparison">
            <token name="options">
                <option value="table">Several comparisons, from a file</option>
            </token>
            <when value="table">
                <param argument="--contrasts" type="data" format="csv,tabular,tsv,txt,yaml,xlsx" label="File of comparisons" help="A table with the columns id, variable, reference, target and, optionally, blocking; or the YAML of nf-core/differentialabundance."/>
            </when>
        </expand>
        <expand macro="any_source"/>
        <expand macro="networks"/>
        <expand macro="all_files"/>
        <expand macro="advanced">
            <param argument="--methods" type="select" multiple="true" optional="false" label="Methods">
                <option value="sem-gsa" selected="true">SEMgsa: which pathways changed</option>
                <option value="source-set" selected="true">SourceSet: which genes started the change</option>
                <option value="find-regulators" selected="true">Regulators and upstream causes (always run if there are regulons)</option>
            </param>
            <expand macro="permutations"/>
            <expand macro="semgsa_options"/>
            <expand macro="edges" argument="--semgsa-edges" label="SEMgsa's edges" direct="true"/>
            <expand macro="sourceset_options"/>
            <expand macro="edges" argument="--sourceset-edges" label="SourceSet's edges" all="true"/>
            <expand macro="steiner_genes"/>
        </expand>
    </inputs>
    <expand macro="combined_outputs"/>
    <tests>
        <test expect_num_outputs="7">
            <expand macro="test_study"/>
            <conditional name="comparison">
                <param name="groups" value="table"/>
                <param name="contrasts" value="contrasts.csv" ftype="csv"/>
            </conditional>
            <conditional name="source">
                <param name="kind" value="kgml"/>
                <param name="kgml" value="kgml.zip" ftype="zip"/>
                <param name="gene_names" value="gene_names.tsv" ftype="tabular"/>
            </conditional>
            <expand macro="test_regulons"/>
            <output name="summary" ftype="pdf">
                <assert_contents>
                    <has_size min="5000"/>
                </assert_contents>
            </output>
            <expand macro="test_text" output="report" text="BCR/ABL"/>
            <expand macro="test_text" output="pathways" text="treated_vs_control">
                <has_n_lines n="25"/>
            </expand>
            <expand macro="test_text" output="genes" text="KINA1"/>
            <expand macro="test_text" output="regulators" text="DEMF1"/>
        </test>
    </tests>
    <help><![CDATA[
Runs the whole analysis, from a matrix and a sample sheet to a report. It ranks the genes where the change most likely
started, the regulators through which it spread, and the pathways that changed. If you have only the results of DESeq2,
edgeR or limma, use *pathsource from statistics*.

**Pathways.** With no files of your own, choose *Download from an open database*, and the species.

@HELP_STUDY@
@HELP_COMPARISON@

**File of comparisons.** A row for each, with ``;`` between several blocking columns.

========= ======== ========= ======= ========
id        variable reference target  blocking
========= ======== ========= ======= ========
treatment group    control   treated batch
========= ======== ========= ======= ========

|

@HELP_NETWORKS@
@HELP_KGML@
@HELP_RESULTS@
    ]]></help>
    <expand macro="citations"/>
</tool>
