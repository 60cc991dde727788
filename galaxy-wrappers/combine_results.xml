<tool id="pathsource_combine_results" name="pathsource Combine results" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>of the methods into tables, figures and a report</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
combine-results
#for $result in $results
    ${quote($link_dataset($result))}
#end for
$format_graphs_option('--graphs', $graphs or [])
$format_option('--species', $species)
@ORTHOLOGS@
$advanced.refresh
--steiner-genes=$advanced.steiner_genes
--threads=\${GALAXY_SLOTS:-1}
--out=output
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Combine results"/>
    <inputs>
        <param name="results" type="data" format="zip" multiple="true" label="Results to combine" help="Of any of the methods, for one comparison or several. @HELP_PRESELECTED@"/>
        <expand macro="graphs" optional="true" help="The graphs that were tested. Without them the networks are left out."/>
        <expand macro="species" optional="true" help="Needed only if the methods translated human graphs to another species."/>
        <expand macro="orthologs_section"/>
        <expand macro="all_files"/>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="steiner_genes"/>
            <expand macro="refresh"/>
        </section>
    </inputs>
    <expand macro="combined_outputs"/>
    <tests>
        <test expect_num_outputs="8">
            <param name="results" value="semgsa.zip,sourceset.zip" ftype="zip"/>
            <param name="graphs" value="graphs.zip" ftype="zip"/>
            <param name="all_files" value="true"/>
            <expand macro="test_text" output="report" text="KINA1"/>
            <expand macro="test_text" output="pathways" text="semgsa_p_value">
                <has_text text="sourceset_p_value"/>
                <has_n_lines n="13"/>
            </expand>
            <expand macro="test_text" output="genes" text="KINA1"/>
            <output_collection name="other_files" type="list">
                <element name="source_union.graphml" ftype="xml">
                    <assert_contents>
                        <has_text text="KINA1"/>
                    </assert_contents>
                </element>
            </output_collection>
        </test>
    </tests>
    <help><![CDATA[
Puts the methods side by side, ranks the genes across pathways, and writes a report. Its inputs are the zip files
named *results to combine*, from *pathsource SEMgsa*, *SourceSet*, *Find regulators* and *Score samples*.

@HELP_RESULTS@
    ]]></help>
    <expand macro="citations"/>
</tool>
