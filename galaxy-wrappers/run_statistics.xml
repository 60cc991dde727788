<tool id="pathsource_run_statistics" name="pathsource from statistics" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>ranks pathways, regulators and causes from the results of DESeq2, edgeR or limma</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
pathsource run
$format_file_options('--statistics', [$statistics])
@GENE_IDS@
@SOURCE@
@NETWORKS@
$format_option('--contrast-id', $contrast_id)
@STATISTICS@
@PATHWAYS@
--out=output
@END@
    ]]></command>
    <expand macro="environment" form="pathsource from statistics"/>
    <inputs>
        <param argument="--statistics" type="data" format="tabular,csv,tsv,txt,xlsx" label="Table of statistics" help="One comparison, with all tested genes and not only the significant ones."/>
        <expand macro="gene_ids"/>
        <expand macro="text" argument="--contrast-id" label="Name of the comparison" help="It labels the rows of the tables. By default it is made from the dataset's name."/>
        <expand macro="any_source"/>
        <expand macro="networks"/>
        <expand macro="all_files"/>
        <expand macro="advanced" input_options="refresh"/>
    </inputs>
    <expand macro="combined_outputs"/>
    <tests>
        <test expect_num_outputs="7">
            <param name="statistics" value="statistics.tsv" ftype="tabular"/>
            <conditional name="source">
                <param name="kind" value="graphs"/>
                <param name="graphs" value="graphs.zip" ftype="zip"/>
            </conditional>
            <expand macro="test_regulons"/>
            <expand macro="test_text" output="pathways" text="demo90010">
                <has_n_lines n="13"/>
            </expand>
            <expand macro="test_text" output="regulators" text="DEMF1"/>
        </test>
    </tests>
    <help><![CDATA[
Ranks pathways, regulators and upstream causes from a finished comparison. SEMgsa and SourceSet need samples, and do
not run: if you have the matrix, use *pathsource*.

**Table of statistics.** The results of DESeq2 (also those of Galaxy's tool, which have no header), edgeR, limma, dream
or PyDESeq2, or a ranked list (.rnk). "Up" means a positive statistic. If the form does not list your table, click the
dataset's pencil, and under *Datatypes* set *tabular* or *csv*.

======= ===== ===== =======
gene_id logFC t     P.Value
======= ===== ===== =======
7157    0.81  4.20  0.0006
1843    -0.12 -0.55 0.59
======= ===== ===== =======

|

@HELP_NETWORKS@
@HELP_KGML@
@HELP_RESULTS@
    ]]></help>
    <expand macro="citations"/>
</tool>
