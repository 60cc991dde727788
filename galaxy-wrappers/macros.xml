<macros>
    <token name="@TOOL_VERSION@">0.4.0</token>
    <token name="@VERSION_SUFFIX@">0</token>
    <token name="@PROFILE@">26.0</token>
    <import>macros_inputs.xml</import>
    <import>macros_help.xml</import>

    <xml name="preamble">
        <edam_topics>
            <edam_topic>topic_0602</edam_topic>
            <edam_topic>topic_0203</edam_topic>
        </edam_topics>
        <edam_operations>
            <edam_operation>operation_3928</edam_operation>
        </edam_operations>
        <requirements>
            <requirement type="package" version="@TOOL_VERSION@">pathsource</requirement>
            <container type="docker">localhost/pathsource:@TOOL_VERSION@</container>
        </requirements>
        <required_files>
            <include path="fields.json"/>
        </required_files>
        <version_command>pathsource --version</version_command>
        <creator>
            <organization name="The pathsource developers"/>
        </creator>
    </xml>
    <!-- Makes the tools name the form's fields in their messages, and print errors first. -->
    <xml name="environment" tokens="form">
        <environment_variables>
            <environment_variable name="PATHSOURCE_FIELDS">$__tool_directory__/fields.json</environment_variable>
            <environment_variable name="PATHSOURCE_FORM">@FORM@</environment_variable>
        </environment_variables>
    </xml>
    <xml name="citations">
        <citations>
            <citation type="doi">10.1186/s12859-022-04884-8</citation>
            <citation type="doi">10.1371/journal.pcbi.1007357</citation>
        </citations>
    </xml>

    <!--
    Commands. Each stands between BEGIN and END, which first link every dataset that it uses under the dataset's
    name: messages show that name, and samples and graphs without an ID take it. Text arrives unsanitised, so each
    use of it goes through format_option().
    -->
    <token name="@BEGIN@"><![CDATA[
#import itertools
#import re
#from shlex import quote
#set global $links = {}
#def link_dataset($dataset, $directory='')
    #set $name = $dataset.unsanitized.name if str($dataset.element_identifier) == str($dataset.name) else $dataset.element_identifier
    #set $name = re.sub(r'[/\x00-\x1f]|^[.-]|^\Z', '_', str($name)).encode()[:200].decode(errors='ignore')
    #for $count in itertools.count(1)
        #set $path = $directory + ('' if $count == 1 else '%d_' % $count) + $name
        #if $path.lower() not in ('output', 'output.zip', 'output.parquet', 'output.tsv', 'pathway graphs', 'none') and $links.setdefault($path, str($dataset)) == str($dataset)
            #return $path
        #end if
    #end for
#end def
#def format_option($flag, $value)
    #return '%s=%s' % ($flag, quote(str($value))) if $value else ''
#end def
#def format_file_options($flag, $datasets)
    #return ' '.join([self.format_option(flag, self.link_dataset(dataset)) for dataset in datasets if dataset])
#end def
#def format_graphs_option($flag, $datasets)
    #set $paths = [self.link_dataset(dataset, 'Pathway graphs/' * (len(datasets) > 1)) for dataset in datasets if dataset]
    #return self.format_option($flag, 'Pathway graphs' if len($paths) > 1 else ''.join($paths))
#end def
#def format_network_option($flag, $dataset, $is_disabled)
    #return self.format_file_options($flag, [$dataset]) or self.format_option($flag, 'none' if $is_disabled else '')
#end def
#def select_sheets($sheet, $matrices)
    #set $is_embedded = $sheet and $sheet.ext in ('h5ad', 'parquet') and str($sheet) in [str(matrix) for matrix in matrices]
    #return [] if $is_embedded else [$sheet]
#end def
#def format_repeated_option($flag, $text, $separator=',')
    #return ' '.join([self.format_option(flag, item.strip()) for item in str(text or '').split(separator)])
#end def
#def build_command
]]></token>
    <token name="@END@"><![CDATA[
#end def
#set $script = self.build_command()
mkdir 'Pathway graphs' &&
#for $path, $target in $links.items()
    ln -s ${quote($target)} ${quote($path)} &&
#end for
$script
]]></token>
    <token name="@KEGG@"><![CDATA[
#if $source.kind == 'kgml'
    $format_file_options('--kgml', $source.kgml)
#else
    $format_option('--organism', $source.organism)
    $source.kegg_skip_missing
    $source.kegg_refresh
#end if
$format_file_options('--gene-names', [$source.gene_names])
$source.global_maps
]]></token>
    <token name="@PATHWAYS@">$format_repeated_option('--pathway', $advanced.pathway)</token>
    <token name="@GENE_IDS@"><![CDATA[
$format_option('--species', $species)
$format_file_options('--id-map', [$id_map])
$advanced.refresh
]]></token>
    <!-- Follows GENE_IDS, so that the species of a database replaces the other. -->
    <token name="@SOURCE@"><![CDATA[
#if $source.kind == 'graphs'
    $format_graphs_option('--graphs', $source.graphs)
#elif $source.kind == 'database'
    $format_repeated_option('--database', $source.database)
    --species=$source.species
#else
    @KEGG@
#end if
]]></token>
    <token name="@ORTHOLOGS@">$format_network_option('--orthologs', $networks.orthologs, $networks.no_orthologs)</token>
    <token name="@REGULONS@">$format_network_option('--regulons', $networks.regulons, $networks.no_regulons)</token>
    <token name="@NETWORKS@"><![CDATA[
@REGULONS@
$format_network_option('--signalling', $networks.signalling, $networks.no_signalling)
@ORTHOLOGS@
]]></token>
    <token name="@EXPRESSION@"><![CDATA[
$format_file_options('--expression', $expression)
$format_file_options('--samples', $select_sheets($samples, $expression))
@GENE_IDS@
$format_option('--split-by', $split_by)
$format_option('--keep-samples', $advanced.keep_samples)
--min-cells=$anndata.min_cells
$format_option('--pseudobulk', $anndata.pseudobulk)
$format_repeated_option('--subset', $anndata.subset, ';')
$format_option('--layer', $anndata.layer)
--values=$advanced['values']
]]></token>
    <token name="@CONTRAST@"><![CDATA[
#if $comparison.groups == 'typed'
    $format_option('--variable', $comparison.variable)
    $format_option('--reference', $comparison.reference)
    $format_option('--target', $comparison.target)
#else
    $format_option('--formula', $comparison.formula)
    $format_option('--term', $comparison.term)
    $format_option('--levels', $comparison.levels)
#end if
$format_option('--covariates', $comparison.covariates)
$format_option('--contrast-id', $comparison.contrast_id)
]]></token>
    <token name="@DESIGN@"><![CDATA[
$format_option('--numeric-covariates', $numeric_covariates)
$format_option('--subject', $subject)
$format_option('--ignore-columns', $ignore_columns)
]]></token>
    <token name="@PERMUTATIONS@">$format_option('--permutations', $advanced.permutations)</token>
    <token name="@STATISTICS@"><![CDATA[
--min-genes=$advanced.min_genes
--alpha=$advanced.alpha
--seed=$advanced.seed
--threads=\${GALAXY_SLOTS:-1}
]]></token>
    <token name="@SEMGSA@">--test=$advanced.test --gene-adjust=$advanced.gene_adjust</token>
    <token name="@SOURCESET@">--covariance=$advanced.estimator.covariance
#if $advanced.estimator.covariance == 'mle'
    $advanced.estimator.asymptotic
#elif $advanced.estimator.covariance == 'auto'
    $advanced.estimator.keep_variance_ratio
#end if
</token>
    <!-- A method's arguments. Then the tables named $table_name, one for each subset, are concatenated. -->
    <token name="@STUDY_AND_OUT@"><![CDATA[
$format_graphs_option('--graphs', $graphs)
@EXPRESSION@
@CONTRAST@
@DESIGN@
@STATISTICS@
@PATHWAYS@
--out=output.zip &&
python -m zipfile -e output.zip output &&
find output -name '$table_name' -print0 | sort -z | xargs -0 awk 'NR == 1 || FNR > 1' > output.tsv
]]></token>

    <!-- Outputs -->
    <xml name="table" tokens="name,file,label">
        <data name="@NAME@" format="tsv" from_work_dir="output/@FILE@" label="${tool.name} on ${on_string}: @LABEL@"/>
    </xml>
    <xml name="results">
        <data name="results" format="zip" from_work_dir="output.zip" label="${tool.name} on ${on_string}: results to combine"/>
    </xml>
    <xml name="method_outputs" token_table="pathways">
        <outputs>
            <data name="@TABLE@" format="tsv" from_work_dir="output.tsv" label="${tool.name} on ${on_string}: @TABLE@"/>
            <expand macro="results"/>
        </outputs>
    </xml>
    <xml name="combined_outputs">
        <outputs>
            <data name="summary" format="pdf" from_work_dir="output/summary.pdf" label="${tool.name} on ${on_string}: summary"/>
            <data name="report" format="html" from_work_dir="output/report.html" label="${tool.name} on ${on_string}: report"/>
            <expand macro="table" name="pathways" file="pathways.tsv" label="pathways"/>
            <expand macro="table" name="genes" file="genes.tsv" label="genes"/>
            <expand macro="table" name="regulators" file="regulators.tsv" label="regulators"/>
            <collection name="tables" type="list" label="${tool.name} on ${on_string}: causal paths, comparison and sample scores">
                <discover_datasets pattern="(?P&lt;designation&gt;causal_paths|comparison|(pathway|regulator)_scores)\.tsv$" directory="output" format="tsv"/>
            </collection>
            <collection name="figures" type="list" label="${tool.name} on ${on_string}: figures">
                <discover_datasets pattern="(?P&lt;designation&gt;.+)\.png$" directory="output/figures" format="png"/>
            </collection>
            <collection name="other_files" type="list" label="${tool.name} on ${on_string}: networks and full tables">
                <discover_datasets pattern="(?P&lt;designation&gt;.+\.(graphml|xml))$" directory="output" format="xml"/>
                <discover_datasets pattern="(?P&lt;designation&gt;.+\.(?P&lt;ext&gt;zip|parquet))$" directory="output"/>
                <discover_datasets pattern="(?P&lt;designation&gt;(modules|left_out)\.tsv)$" directory="output" format="tsv"/>
                <filter>all_files</filter>
            </collection>
        </outputs>
    </xml>

    <!-- Tests -->
    <xml name="test_study">
        <param name="expression" value="expression.tsv" ftype="tabular"/>
        <param name="samples" value="samples.tsv" ftype="tabular"/>
    </xml>
    <xml name="test_regulons">
        <section name="networks">
            <param name="regulons" value="regulons.tsv" ftype="tabular"/>
        </section>
    </xml>
    <xml name="test_text" tokens="output,text">
        <output name="@OUTPUT@">
            <assert_contents>
                <has_text text="@TEXT@"/>
                <yield/>
            </assert_contents>
        </output>
    </xml>
    <xml name="test_member" tokens="output,path,text">
        <output name="@OUTPUT@" ftype="zip">
            <assert_contents>
                <has_archive_member path="@PATH@">
                    <has_text text="@TEXT@"/>
                </has_archive_member>
                <yield/>
            </assert_contents>
        </output>
    </xml>
</macros>
