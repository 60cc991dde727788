<macros>
    <xml name="verbatim">
        <sanitizer sanitize="false"/>
    </xml>
    <xml name="text" tokens="argument,label,help">
        <param argument="@ARGUMENT@" type="text" optional="true" label="@LABEL@" help="@HELP@">
            <expand macro="verbatim"/>
        </param>
    </xml>

    <xml name="required_text" tokens="argument,label,help" token_value="">
        <param argument="@ARGUMENT@" type="text" value="@VALUE@" optional="false" label="@LABEL@" help="@HELP@">
            <expand macro="verbatim"/>
            <validator type="empty_field" message="Fill this in."/>
        </param>
    </xml>

    <token name="@HELP_PRESELECTED@">Remove any other dataset that Galaxy has filled in.</token>

    <!-- Pathways -->
    <xml name="graphs" token_optional="false" token_help="From 'pathsource Get pathways' or 'pathsource KEGG to graphs'; or GraphML, SIF, edge tables, GMT or GPML, as files, a collection or zips. @HELP_PRESELECTED@">
        <param argument="--graphs" type="data" format="zip,xml,txt" multiple="true" optional="@OPTIONAL@" label="Pathway graphs" help="@HELP@"/>
    </xml>
    <xml name="gene_names" tokens="help">
        <param argument="--gene-names" type="data" format="tabular,txt" optional="true" label="Gene symbols" help="@HELP@"/>
    </xml>
    <xml name="kegg_options">
        <yield/>
        <expand macro="gene_names" help="KEGG's gene list or NCBI's gene_info. A download brings its own."/>
        <param argument="--global-maps" type="boolean" truevalue="--global-maps" falsevalue="" label="Keep KEGG's global and overview maps" help="Numbers 011xx and 012xx. They are very large, and repeat the other metabolic maps."/>
    </xml>
    <xml name="source" token_help="">
        <conditional name="source">
            <param name="kind" type="select" label="Pathways" help="@HELP@">
                <option value="kgml">KGML in my history</option>
                <yield name="options"/>
                <option value="download">Download from KEGG</option>
            </param>
            <when value="kgml">
                <expand macro="kegg_options">
                    <param argument="--kgml" type="data" format="zip,xml" multiple="true" label="KGML" help="One or more files, a collection or a zip. @HELP_PRESELECTED@"/>
                </expand>
            </when>
            <when value="download">
                <expand macro="kegg_options">
                    <param argument="--organism" type="text" value="hsa" optional="false" label="KEGG's code of the organism" help="hsa is human, mmu mouse, rno rat and ath Arabidopsis.">
                        <validator type="regex" message="Give a code of 2 to 5 letters, such as hsa.">^[A-Za-z]{2,5}$</validator>
                    </param>
                    <param name="academic_use" type="boolean" label="My use of KEGG is academic" help="KEGG's API is for academic use by members of academic institutions. Other use needs a licence from KEGG.">
                        <validator type="expression" message="KEGG allows this download for academic use only. Confirm that, or upload KGML.">value is True</validator>
                    </param>
                    <param argument="--kegg-skip-missing" type="boolean" truevalue="--kegg-skip-missing" falsevalue="" label="Go on without pathways that KEGG lists but does not serve"/>
                    <param argument="--kegg-refresh" type="boolean" truevalue="--kegg-refresh" falsevalue="" label="Download from KEGG again" help="The server may have kept the pathways from an earlier job."/>
                </expand>
            </when>
            <yield/>
        </conditional>
    </xml>
    <xml name="any_source">
        <expand macro="source" help="With no files of your own, choose 'Download from an open database'.">
            <token name="options">
                <option value="graphs">Graphs in my history</option>
                <option value="database">Download from an open database</option>
            </token>
            <when value="database">
                <expand macro="database"/>
                <param name="species" type="select" label="Species of the study" help="It replaces any choice under 'Species' above.">
                    <option value="unset">Not chosen</option>
                    <expand macro="species_options"/>
                    <validator type="expression" message="Choose the species whose pathways to download.">value != 'unset'</validator>
                </param>
            </when>
            <when value="graphs">
                <expand macro="graphs"/>
            </when>
        </expand>
    </xml>
    <xml name="database">
        <param argument="--database" type="select" multiple="true" optional="false" label="Database" help="Anyone may use these, companies too. For vertebrates, the human pathways are translated.">
            <option value="wikipathways" selected="true">WikiPathways</option>
            <option value="reactome">Reactome (vertebrates)</option>
            <option value="signor">SIGNOR (vertebrates)</option>
            <option value="hallmark">MSigDB Hallmark (vertebrates)</option>
        </param>
    </xml>
    <xml name="species_options">
        <option value="human">Human (Homo sapiens)</option>
        <option value="mouse">Mouse (Mus musculus)</option>
        <option value="rat">Rat (Rattus norvegicus)</option>
        <option value="cow">Cow (Bos taurus)</option>
        <option value="pig">Pig (Sus scrofa)</option>
        <option value="chicken">Chicken (Gallus gallus)</option>
        <option value="zebrafish">Zebrafish (Danio rerio)</option>
        <option value="fly">Fly (Drosophila melanogaster)</option>
        <option value="worm">Worm (Caenorhabditis elegans)</option>
        <option value="yeast">Yeast (Saccharomyces cerevisiae)</option>
        <option value="arabidopsis">Arabidopsis (Arabidopsis thaliana)</option>
    </xml>
    <xml name="species" tokens="optional,help">
        <param argument="--species" type="select" optional="@OPTIONAL@" label="Species" help="@HELP@">
            <expand macro="species_options"/>
        </param>
    </xml>
    <xml name="pathway">
        <expand macro="text" argument="--pathway" label="Only these pathways" help="IDs with commas between them, such as hsa04110,hsa05220."/>
    </xml>
    <xml name="edges" tokens="argument,label" token_direct="false" token_all="false" token_optional="false" token_help="">
        <param argument="@ARGUMENT@" type="select" optional="@OPTIONAL@" label="@LABEL@" help="@HELP@">
            <option value="direct" selected="@DIRECT@">Direct relations only</option>
            <option value="all" selected="@ALL@">All: also through complexes, compounds and reactions</option>
        </param>
    </xml>

    <!-- Networks -->
    <xml name="network" tokens="name,label,help,default">
        <param argument="--@NAME@" type="data" format="tabular,csv,tsv,txt,xlsx,zip" optional="true" label="@LABEL@" help="@HELP@"/>
        <param name="no_@NAME@" type="boolean" label="Do not download @DEFAULT@"/>
    </xml>
    <xml name="orthologs">
        <expand macro="network" name="orthologs" label="Orthologs" default="HCOP's orthologs" help="In place of the download for vertebrates: HCOP's table, or two columns (human, other)."/>
    </xml>
    <xml name="orthologs_section">
        <section name="networks" title="Orthologs" expanded="false">
            <expand macro="orthologs"/>
        </section>
    </xml>
    <xml name="regulons">
        <expand macro="network" name="regulons" label="Regulons" default="CollecTRI" help="In place of CollecTRI, which is downloaded for vertebrates: an edge table of transcription factors and their targets."/>
    </xml>
    <xml name="networks">
        <section name="networks" title="Networks and orthologs" expanded="false">
            <expand macro="regulons"/>
            <expand macro="network" name="signalling" label="Signalling network" default="SIGNOR's network" help="In place of SIGNOR, which is downloaded for vertebrates: an edge table of signed interactions."/>
            <expand macro="orthologs"/>
        </section>
    </xml>

    <!-- The study -->
    <xml name="gene_ids">
        <expand macro="species" optional="true" help="With it, Ensembl IDs and symbols are matched by a list that is fetched from NCBI, and the tools that infer regulators fetch their networks."/>
        <param argument="--id-map" type="data" format="tabular,csv,tsv,txt" optional="true" label="Gene ID map" help="For probes, CpG sites, transcripts or a species that is not listed: two columns (from, to), or NCBI's gene_info."/>
    </xml>
    <xml name="expression" token_optional="false" token_optional_sheet="false" token_help="One matrix of genes by samples: counts, TPM or logged values. Or a count file for each sample, as a collection. @HELP_PRESELECTED@">
        <param argument="--expression" type="data" format="tabular,csv,tsv,txt,xlsx,parquet,h5ad,zip" multiple="true" optional="@OPTIONAL@" label="Expression matrix" help="@HELP@"/>
        <param argument="--samples" type="data" format="tabular,csv,tsv,txt,xlsx,h5ad,parquet" optional="@OPTIONAL_SHEET@" label="Sample sheet" help="A row for each sample: its name as in the matrix or collection, and its group. If yours is not listed, set its type to tabular or csv. For AnnData, or a matrix prepared from it, choose that dataset again."/>
        <expand macro="gene_ids"/>
        <expand macro="text" argument="--split-by" label="Split by" help="A column such as cell_type. Each comparison then runs within each of its values."/>
        <section name="anndata" title="If the matrix is AnnData (h5ad)" expanded="false">
            <expand macro="text" argument="--pseudobulk" label="Sum the cells of each" help="For single cells: the column of obs that names each cell's sample, such as donor. Put commas between several."/>
            <expand macro="text" argument="--subset" label="Only cells with" help="For example: cell_type=B cell. Put ; between several conditions."/>
            <expand macro="text" argument="--layer" label="Layer" help="The layer with the raw counts, if they are not in X."/>
            <param argument="--min-cells" type="integer" value="10" min="1" label="Fewest cells in a sum"/>
        </section>
    </xml>
    <xml name="refresh">
        <param argument="--refresh" type="boolean" truevalue="--refresh" falsevalue="" label="Download again" help="The server may have kept gene names and pathways from an earlier job."/>
    </xml>
    <xml name="matrix_options">
        <param argument="--values" type="select" label="The matrix holds">
            <option value="auto" selected="true">Tell from the values</option>
            <option value="counts">Raw counts</option>
            <option value="linear">Unlogged values, such as TPM</option>
            <option value="intensities">Mass-spectrometry intensities (0 means missing)</option>
            <option value="log">Log values (used as they are)</option>
            <option value="methylation">Methylation (beta values or M-values)</option>
        </param>
        <expand macro="text" argument="--keep-samples" label="Samples to keep" help="Samples to analyse even if they fail a sample check, with commas between them."/>
        <expand macro="refresh"/>
    </xml>

    <!-- The comparison. Its names are typed: Galaxy can list the cells of only the plainest sheets. -->
    <xml name="contrast_details">
        <expand macro="text" argument="--covariates" label="Batch or pair columns" help="Columns of categories to adjust for, with commas between them: batch, or patient in a paired design."/>
        <expand macro="text" argument="--contrast-id" label="Name of the comparison" help="It labels the rows of the tables. By default it is made from the levels or the term."/>
    </xml>
    <xml name="comparison">
        <conditional name="comparison">
            <param name="groups" type="select" label="Compare">
                <option value="typed">Two groups</option>
                <option value="formula">Doses, times, several groups or an interaction</option>
                <yield name="options"/>
            </param>
            <when value="typed">
                <expand macro="required_text" argument="--variable" value="group" label="Group column" help="Its heading in the sample sheet."/>
                <expand macro="required_text" argument="--reference" label="Reference level" help="The baseline, such as the controls, as the sheet spells it."/>
                <expand macro="text" argument="--target" label="Target level" help="Up means higher here than in the reference. It may stay empty if the column has two levels."/>
                <expand macro="contrast_details"/>
            </when>
            <when value="formula">
                <expand macro="required_text" argument="--formula" label="Formula" help="Columns of the sheet, joined by + or, for an interaction, by *. For example: ~ batch + dose, or ~ genotype * treatment"/>
                <expand macro="required_text" argument="--term" label="Term to test" help="For example: dose, or genotype:treatment"/>
                <expand macro="text" argument="--levels" label="Baselines" help="For each column of two levels in the term. For example: genotype=WT,treatment=none"/>
                <expand macro="contrast_details"/>
            </when>
            <yield/>
        </conditional>
        <expand macro="text" argument="--numeric-covariates" label="Numeric columns to adjust for" help="Quantities such as age, with commas between them."/>
        <expand macro="text" argument="--subject" label="Subject column" help="The column of patients or donors, if several samples come from each."/>
        <expand macro="text" argument="--ignore-columns" label="Columns to ignore" help="Columns of the sheet that are not checked for subjects or batches, with commas between them."/>
    </xml>

    <!-- Statistics -->
    <xml name="min_genes">
        <param argument="--min-genes" type="integer" value="5" min="1" label="Fewest measured genes in a tested pathway"/>
    </xml>
    <xml name="permutations">
        <param argument="--permutations" type="integer" optional="true" min="100" label="Resamples" help="Leave it empty to let the method choose."/>
    </xml>
    <xml name="advanced" token_input_options="matrix_options">
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="@INPUT_OPTIONS@"/>
            <expand macro="pathway"/>
            <expand macro="min_genes"/>
            <param argument="--alpha" type="float" value="0.05" min="0" max="1" label="Significance level">
                <validator type="in_range" min="0" max="1" exclude_min="true" exclude_max="true"/>
            </param>
            <param argument="--seed" type="integer" value="0" min="0" label="Seed" help="The same seed and data give the same results."/>
            <yield/>
        </section>
    </xml>
    <xml name="semgsa_options">
        <param argument="--test" type="select" label="SEMgsa's pathway test">
            <option value="calibrated" selected="true">Calibrated by resampling</option>
            <option value="semgraph">As in the R package SEMgraph (overstates significance)</option>
        </param>
        <param argument="--gene-adjust" type="select" label="Adjustment of gene p-values within a pathway">
            <option value="bh" selected="true">Benjamini-Hochberg</option>
            <option value="bonferroni">Bonferroni</option>
            <option value="holm">Holm</option>
            <option value="hochberg">Hochberg</option>
            <option value="by">Benjamini-Yekutieli</option>
            <option value="none">None</option>
        </param>
    </xml>
    <xml name="sourceset_options">
        <conditional name="estimator">
            <param argument="--covariance" type="select" label="SourceSet's covariance estimator">
                <option value="auto" selected="true">Ridge, checked for leaks</option>
                <option value="ridge">Ridge (as in the paper)</option>
                <option value="mle">Maximum likelihood (each group larger than the largest clique)</option>
            </param>
            <when value="auto">
                <param argument="--keep-variance-ratio" type="boolean" truevalue="--keep-variance-ratio" falsevalue="" label="Count a study-wide difference in variance as a change"/>
            </when>
            <when value="ridge"/>
            <when value="mle">
                <param argument="--asymptotic" type="boolean" truevalue="--asymptotic" falsevalue="" label="Chi-square p-values for the hypotheses"/>
            </when>
        </conditional>
    </xml>
    <xml name="steiner_genes">
        <param argument="--steiner-genes" type="integer" value="50" min="2" label="Strongest DEGs that the Steiner tree joins"/>
    </xml>
    <xml name="all_files">
        <param name="all_files" type="boolean" label="Also keep the networks and the full tables" help="GraphML and a style for Cytoscape, and Parquet."/>
    </xml>
</macros>
