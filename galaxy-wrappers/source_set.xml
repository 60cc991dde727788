<tool id="pathsource_source_set" name="pathsource SourceSet" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>finds the genes where a change starts</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
#set $table_name = 'sourceset_pathways.tsv'
source-set
@PERMUTATIONS@
@ORTHOLOGS@
@SOURCESET@
$format_option('--edges', $advanced.edges)
@STUDY_AND_OUT@
@END@
    ]]></command>
    <expand macro="environment" form="pathsource SourceSet"/>
    <inputs>
        <expand macro="graphs"/>
        <expand macro="expression"/>
        <expand macro="comparison"/>
        <expand macro="orthologs_section"/>
        <expand macro="advanced">
            <expand macro="permutations"/>
            <expand macro="sourceset_options"/>
            <expand macro="edges" argument="--edges" label="Edges" optional="true" help="By default all, or those with which the graphs were triangulated."/>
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
                <param name="target" value="-x $HOME"/>
            </conditional>
            <section name="advanced">
                <conditional name="estimator">
                    <param name="covariance" value="mle"/>
                    <param name="asymptotic" value="true"/>
                </conditional>
            </section>
            <expand macro="test_text" output="pathways" text="-x $HOME_vs_donor's">
                <has_n_lines n="13"/>
            </expand>
            <expand macro="test_member" output="results" path="sourceset_pathways.tsv" text="demo90010"/>
        </test>
    </tests>
    <help><![CDATA[
Splits the genes that differ between two groups into *primary* genes, where the change starts, and *secondary* genes,
which follow them. Error is controlled within each pathway. The table counts both kinds in each pathway; give the
*results* to *pathsource Combine results* to see the genes.

@HELP_GRAPHS@
@HELP_STUDY@
@HELP_COMPARISON@
    ]]></help>
    <expand macro="citations"/>
</tool>
