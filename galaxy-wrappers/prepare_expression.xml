<tool id="pathsource_prepare_expression" name="pathsource Prepare expression" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>normalises a matrix and maps its gene IDs</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="preamble"/>
    <command detect_errors="exit_code"><![CDATA[
@BEGIN@
prepare-expression
@EXPRESSION@
--out=output.parquet
@END@
    ]]></command>
    <expand macro="environment" form="pathsource Prepare expression"/>
    <inputs>
        <expand macro="expression" optional_sheet="true"/>
        <section name="advanced" title="Advanced options" expanded="false">
            <expand macro="matrix_options"/>
        </section>
    </inputs>
    <outputs>
        <data name="prepared" format="parquet" from_work_dir="output.parquet" label="${tool.name} on ${on_string}: matrix"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <expand macro="test_study"/>
            <output name="prepared" ftype="parquet">
                <assert_contents>
                    <has_size min="20000"/>
                </assert_contents>
            </output>
            <assert_stderr>
                <has_text text="60 samples"/>
            </assert_stderr>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <expand macro="test_study"/>
            <param name="split_by" value="tissue"/>
            <assert_stderr>
                <has_text text="Error: samples.tsv has no column 'tissue'. Give &quot;Split by&quot; one of its columns"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
Reads a matrix once, for several analyses. *SEMgsa* and *SourceSet* also take the raw matrix, with the same result,
and never transform a prepared one again. With a sample sheet, only its samples are kept.

@HELP_STUDY@
    ]]></help>
    <expand macro="citations"/>
</tool>
