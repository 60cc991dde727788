<tool id="pathsource_moralize_triangulate" name="pathsource Moralize and triangulate" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>prepares pathway graphs for SourceSet</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
moralize-triangulate
$format_graphs_option('--graphs', $graphs)
#if $expression
    @EXPRESSION@
#else
    $format_option('--species', $species)
#end if
@ORTHOLOGS@
--edges=$edges
@PATHWAYS@
--out=output.zip
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Moralize and triangulate"/>
    <inputs>
        <expand macro="graphs"/>
        <expand macro="expression" optional="true" optional_sheet="true" help="With a matrix, each graph keeps only its measured genes. The sheet and the map below go with it."/>
        <expand macro="edges" argument="--edges" label="Edges" all="true"/>
        <expand macro="orthologs_section"/>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="matrix_options"/>
            <expand macro="pathway"/>
        </section>
    </inputs>
    <outputs>
        <data name="chordal" format="zip" from_work_dir="output.zip" label="${tool.name} on ${on_string}: graphs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="graphs" value="graphs.zip" ftype="zip"/>
            <param name="expression" value="expression.tsv" ftype="tabular"/>
            <expand macro="test_member" output="chordal" path="demo90020.graphml" text="moralization"/>
        </test>
    </tests>
    <help><![CDATA[
Joins the parents of each gene, drops the directions, and adds the few edges that make each graph chordal. Every edge
of the output says which step added it. *SourceSet* does this itself when it is given plain graphs, with the same
result: use this tool to see the graphs, or to prepare them once for many comparisons.

@HELP_GRAPHS@
@HELP_STUDY@
    ]]></help>
    <expand macro="citations"/>
</tool>
