<macros>
    <token name="@HELP_STUDY@"><![CDATA[
**Expression matrix.** Genes in rows and samples in columns, as text, Excel or Parquet. Raw counts are filtered,
normalised and logged, and other unlogged values are logged; the job's log says what was done. For Ensembl IDs or
symbols, choose the species.

======= ====== ====== ====== ======
gene_id ctrl_1 ctrl_2 case_1 case_2
======= ====== ====== ====== ======
7157    1520   1388   2410   2655
1843    310    288    2105   1990
======= ====== ====== ====== ======

|

In place of a matrix, give a collection with one file for each sample, from featureCounts, HTSeq, STAR, RSEM, salmon
or kallisto, whose elements are named as the samples in the sheet. Or give AnnData (h5ad), whose *obs* is the sheet:
choose it as the sample sheet too. *Split by* runs each comparison within each cell type or other subset.

**Sample sheet.** A row for each sample, in any order, with any further columns. If the form does not list your
sheet, Galaxy did not recognise its type: click the dataset's pencil, and under *Datatypes* set *tabular* or *csv*.

====== ======= =====
sample group   batch
====== ======= =====
ctrl_1 control A
case_1 treated A
ctrl_2 control B
case_2 treated B
====== ======= =====

|
]]></token>
    <token name="@HELP_COMPARISON@"><![CDATA[
**Two groups.** Effects are target minus reference: with the reference *control* and the target *treated*, "up"
means higher in *treated*. Name the batch column if there is one, and the subject column if several samples come
from each patient or donor.

**Other designs** take a formula of the sheet's columns, and the term of it to test.

- A trend with the dose: the formula ``~ batch + dose`` and the term ``dose``.
- Any difference among several groups: the formula ``~ group`` and the term ``group``.
- An effect that depends on the genotype: the formula ``~ genotype * treatment``, the term ``genotype:treatment`` and
  the baselines ``genotype=WT,treatment=none``.
]]></token>
    <token name="@HELP_KGML@"><![CDATA[
**KGML** is KEGG's XML, one file for each pathway of one organism. Give files, a collection or a zip; when you
upload a zip, set its type to *zip*. A download takes a few minutes, and is for academic use only. ::

    <pathway name="path:org00001" org="org" number="00001" title="An example">
        <entry id="1" name="org:101" type="gene"/>
        <entry id="2" name="org:102" type="gene"/>
        <relation entry1="1" entry2="2" type="PPrel">
            <subtype name="activation"/>
        </relation>
    </pathway>
]]></token>
    <token name="@HELP_GRAPHS@"><![CDATA[
**Pathway graphs** come from *pathsource Get pathways* or *pathsource KEGG to graphs*.
GraphML, SIF, GMT, GPML and edge tables from elsewhere work too:

======= ====== ====== ====
pathway source target sign
======= ====== ====== ====
p53     4193   7157   -1
p53     7157   1026   1
======= ====== ====== ====

|
]]></token>
    <token name="@HELP_NETWORKS@"><![CDATA[
**Networks.** For a vertebrate species, the tool downloads what it needs of CollecTRI, SIGNOR and HCOP's orthologs.
Otherwise it uses the pathways' own arcs, or your tables, such as this one of regulons:

====== ====== ======
source target weight
====== ====== ======
TP53   CDKN1A 1
TP53   CCNB1  -1
====== ====== ======

|
]]></token>
    <token name="@HELP_RESULTS@"><![CDATA[
**Outputs**

- *summary*: the main findings, as a PDF that Galaxy shows in place.
- *report*: all findings, with every table, figure and pathway map. If Galaxy shows it as plain text, download it.
  It downloads as a zip: unpack that, and open the HTML file, which works offline.
- *pathways*, *genes* and *regulators*: the tables below, each sorted by rank. Later columns are the methods' own.
- *causal paths, comparison and sample scores*: the signed steps from each cause to its targets; what several
  comparisons share; and, from a matrix, a score for each pathway and regulator in each sample.
- *figures*: the report's figures, as PNG.

====================== =================================================================================
Column of *pathways*   Meaning
====================== =================================================================================
``rank``               1 for the pathway to look at first
``direction``          Whether its genes went up, down or both ways (mixed) in the target
``mean_log_fc``        The mean log2 fold change of its genes
``enrichment``         How far its genes changed more than the study's other genes
``enrichment_p_value`` The test of that
``enrichment_q_value`` The false discovery rate of that test
``q_value``            The false discovery rate of "it changed at all". In a strong study, most did
``leading_genes``      The genes that carry its score, strongest first
``similar_to``         A better-ranked pathway with mostly the same leading genes
====================== =================================================================================

|

====================== =================================================================================
Column of *genes*      Meaning
====================== =================================================================================
``rank``               1 for the gene that most likely started the change. That proves no cause
``source_score``       The score behind that rank
``is_likely_source``   Whether there is evidence beyond its own change
``is_measured``        Whether the study measured it
``activity``           The inferred change in its activity
``regulators``         The regulators through which it may act
``log_fc``             Its log2 fold change
``t``                  Its own moderated test, without regard to any pathway
``p_value``            That test's p-value
``q_value``            That test's false discovery rate
====================== =================================================================================

|

====================== =================================================================================
Column of *regulators* Meaning
====================== =================================================================================
``rank``               1 for the transcription factor to look at first
``score``              The score behind that rank
``activity``           How far its targets moved as its regulon predicts: positive if it is more active
``direction``          The sign of that activity
``p_value``            The test of that activity
``q_value``            That test's false discovery rate
``n_targets``          How many measured genes it regulates
``leading_targets``    The targets that carry its score, strongest first
====================== =================================================================================
]]></token>
</macros>
