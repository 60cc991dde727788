<tool id="pathsource_sem_gsa" name="pathsource SEMgsa" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>tests which pathways changed, and in which direction</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
#set $table_name = 'semgsa_pathways.tsv'
sem-gsa
@PERMUTATIONS@
@ORTHOLOGS@
@SEMGSA@
--edges=$advanced.edges
@STUDY_AND_OUT@
@END@
    ]]></command>
    <expand macro="environment" form="pathsource SEMgsa"/>
    <inputs>
        <expand macro="graphs"/>
        <expand macro="expression"/>
        <expand macro="comparison"/>
        <expand macro="orthologs_section"/>
        <expand macro="advanced">
            <expand macro="permutations"/>
            <expand macro="semgsa_options"/>
            <expand macro="edges" argument="--edges" label="Edges" direct="true"/>
        </expand>
    </inputs>
    <expand macro="method_outputs"/>
    <tests>
        <test expect_num_outputs="2">
            <param name="graphs" value="graphs.zip" ftype="zip"/>
            <expand macro="test_study"/>
            <conditional name="comparison">
                <param name="groups" value="typed"/>
                <param name="variable" value="sub type"/>
                <param name="reference" value="donor's &quot;own&quot; β"/>
                <param name="target" value="BCR/ABL"/>
                <param name="covariates" value="batch"/>
            </conditional>
            <param name="numeric_covariates" value="age"/>
            <expand macro="test_text" output="pathways" text="Growth factor signalling">
                <has_text_matching expression="BCR/ABL_vs_donor's &quot;+own&quot;+ β"/>
                <has_n_lines n="13"/>
            </expand>
            <expand macro="test_member" output="results" path="semgsa_pathways.tsv" text="demo90010"/>
        </test>
    </tests>
    <help><![CDATA[
Tests each gene for a difference between groups, or a trend, given its parents in the pathway, and combines the tests into
the pathway's p-value. The table also says whether the pathway is activated or inhibited. ``p_adjusted`` is
Bonferroni's, and ``q_value`` Benjamini and Hochberg's. Give the *results* to *pathsource Combine results* for a report.

@HELP_GRAPHS@
@HELP_STUDY@
@HELP_COMPARISON@
    ]]></help>
    <expand macro="citations"/>
</tool>
