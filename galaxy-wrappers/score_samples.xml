<tool id="pathsource_score_samples" name="pathsource Score samples" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>scores each pathway and regulator in each sample</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
score-samples
$format_graphs_option('--graphs', $graphs)
@EXPRESSION@
@REGULONS@
@ORTHOLOGS@
--min-genes=$advanced.min_genes
@PATHWAYS@
--out=output.zip &&
python -m zipfile -e output.zip output
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Score samples"/>
    <inputs>
        <expand macro="graphs"/>
        <expand macro="expression" optional_sheet="true"/>
        <section name="networks" title="Networks and orthologs" expanded="false">
            <expand macro="regulons"/>
            <expand macro="orthologs"/>
        </section>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="matrix_options"/>
            <expand macro="pathway"/>
            <expand macro="min_genes"/>
        </section>
    </inputs>
    <outputs>
        <expand macro="table" name="pathway_scores" file="pathway_scores.tsv" label="pathway scores"/>
        <expand macro="table" name="regulator_scores" file="regulator_scores.tsv" label="regulator scores"/>
        <expand macro="results"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="graphs" value="graphs.zip" ftype="zip"/>
            <param name="expression" value="expression.tsv" ftype="tabular"/>
            <expand macro="test_regulons"/>
            <expand macro="test_text" output="pathway_scores" text="demo90010">
                <has_n_lines n="13"/>
                <has_n_columns n="61"/>
            </expand>
            <expand macro="test_text" output="regulator_scores" text="DEMF1"/>
        </test>
    </tests>
    <help><![CDATA[
Writes two tables with a column for each sample: one row for each pathway, and one for each regulator. It needs no
design. The scores are standardised across the samples, for clustering or for tests against other variables.

@HELP_GRAPHS@
@HELP_NETWORKS@
@HELP_STUDY@
    ]]></help>
    <expand macro="citations"/>
</tool>
