<tool id="pathsource_get_pathways" name="pathsource Get pathways" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>from WikiPathways, Reactome, SIGNOR or MSigDB Hallmark, as gene graphs</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
get-pathways
#if $source.kind == 'database'
    $format_repeated_option('--database', $source.database)
#else
    $format_graphs_option('--graphs', $source.graphs)
#end if
$format_option('--species', $source.species)
$format_file_options('--gene-names', [$advanced.gene_names])
@ORTHOLOGS@
$advanced.refresh
@PATHWAYS@
--out=output.zip
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Get pathways"/>
    <inputs>
        <conditional name="source">
            <param name="kind" type="select" label="Pathways">
                <option value="database">Download from an open database</option>
                <option value="graphs">A database's files in my history</option>
            </param>
            <when value="database">
                <expand macro="database"/>
                <expand macro="species" optional="false" help=""/>
            </when>
            <when value="graphs">
                <expand macro="graphs" help="GPML, SIF, edge tables, GMT or GraphML, as files, a collection or zips. @HELP_PRESELECTED@"/>
                <expand macro="species" optional="true" help="With it, the genes get NCBI's IDs and symbols from a list that is fetched."/>
            </when>
        </conditional>
        <expand macro="orthologs_section"/>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="gene_names" help="NCBI's gene_info or HGNC's complete set, in place of the lists that are fetched."/>
            <expand macro="refresh"/>
            <expand macro="pathway"/>
        </section>
    </inputs>
    <outputs>
        <data name="graphs" format="zip" from_work_dir="output.zip" label="${tool.name}: pathway graphs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="source">
                <param name="kind" value="graphs"/>
                <param name="graphs" value="graphs.zip" ftype="zip"/>
            </conditional>
            <section name="advanced">
                <param name="pathway" value="demo90010"/>
            </section>
            <expand macro="test_member" output="graphs" path="demo90010.graphml" text="KINA1">
                <has_archive_member path=".*\.graphml" n="1"/>
            </expand>
        </test>
    </tests>
    <help><![CDATA[
Turns each pathway of a database into a directed graph of genes, in which each gene is one node and edges say
activation or inhibition. The output is a zip of GraphML files, for *SEMgsa*, *SourceSet* and Cytoscape. It records
the database's release, licence and citation, which the report repeats.

For KEGG, use *pathsource KEGG to graphs*.
    ]]></help>
    <expand macro="citations"/>
</tool>
