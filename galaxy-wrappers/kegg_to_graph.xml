<tool id="pathsource_kegg_to_graph" name="pathsource KEGG to graphs" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>turns KGML into signed gene graphs</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
kegg-to-graph
@KEGG@
@PATHWAYS@
--out=output.zip
@END@
    ]]></command>
    <expand macro="environment" form="pathsource KEGG to graphs"/>
    <inputs>
        <expand macro="source"/>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="pathway"/>
        </section>
    </inputs>
    <outputs>
        <data name="graphs" format="zip" from_work_dir="output.zip" label="${tool.name}: pathway graphs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="source">
                <param name="kind" value="kgml"/>
                <param name="kgml" value="kgml.zip" ftype="zip"/>
                <param name="gene_names" value="gene_names.tsv" ftype="tabular"/>
            </conditional>
            <section name="advanced">
                <param name="pathway" value="demo90010, demo90020"/>
            </section>
            <expand macro="test_member" output="graphs" path="demo90010.graphml" text="KINA1">
                <has_archive_member path=".*\.graphml" n="2"/>
            </expand>
        </test>
    </tests>
    <help><![CDATA[
Turns each KEGG pathway into a directed graph of genes, whose edges say activation or inhibition. The output is a
zip of GraphML files, for *SEMgsa*, *SourceSet* and Cytoscape.

@HELP_KGML@
    ]]></help>
    <expand macro="citations"/>
</tool>
