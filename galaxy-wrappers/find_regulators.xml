<tool id="pathsource_find_regulators" name="pathsource Find regulators" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>ranks transcription factors and the upstream causes of a change</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
#set $table_name = 'regulators_regulators.tsv'
find-regulators
@NETWORKS@
@STUDY_AND_OUT@
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Find regulators"/>
    <inputs>
        <expand macro="graphs" optional="true" help="Their arcs add to the networks. For a report, give the graphs that the other methods were given."/>
        <expand macro="expression"/>
        <expand macro="comparison"/>
        <expand macro="networks"/>
        <expand macro="advanced"/>
    </inputs>
    <expand macro="method_outputs" table="regulators"/>
    <tests>
        <test expect_num_outputs="2">
            <param name="graphs" value="graphs.zip" ftype="zip"/>
            <expand macro="test_study"/>
            <param name="split_by" value="batch"/>
            <conditional name="comparison">
                <param name="groups" value="typed"/>
                <param name="reference" value="control"/>
            </conditional>
            <expand macro="test_regulons"/>
            <expand macro="test_text" output="regulators" text="spring">
                <has_text text="DEMF1" n="4"/>
                <has_text text="leading_targets" n="1"/>
            </expand>
        </test>
    </tests>
    <help><![CDATA[
Infers each transcription factor's activity from its targets, also if its own transcript is not measured, and carries
that evidence up the signalling network. Give the *results* to *pathsource Combine results* for the upstream causes and a report.

@HELP_NETWORKS@
@HELP_STUDY@
@HELP_COMPARISON@
    ]]></help>
    <expand macro="citations"/>
</tool>
