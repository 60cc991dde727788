// Checks parameters against nextflow_schema.json. It needs no plugin, so it works on an offline cluster.

def readSchema() {
    return new groovy.json.JsonSlurper().parseText(file("${projectDir}/nextflow_schema.json").text)
}

// Return the unique items of `value`, a list or a comma-separated string.
def splitList(value) {
    def parts = value instanceof List ? value : (value == null ? [] : value.toString().tokenize(','))
    return parts.collect { part -> part.toString().trim() }.findAll().unique()
}

// Return whether `value`, of a parameter that takes a file or `none`, is a file.
def isFileGiven(value) {
    return value != null && value.toString().toLowerCase() != 'none'
}

// Return whether the study's species is in the list `key` of the schema's rule for --species.
def isSpeciesListed(parameters, key) {
    def rule = readSchema()['$defs'].values().findResult { group -> group['properties'].species }
    return (parameters.species ?: parameters.organism ?: '').toString().trim().toLowerCase().replace('_', ' ') in rule[key]
}

def formatHelp() {
    def groups = readSchema()['$defs'].values().collect { group ->
        def lines = group['properties'].collect { name, rule ->
            def choices = rule['enum'] ? " [${rule['enum'].join(', ')}]" : ''
            "  --${name.padRight(20)}${rule.description}${choices}"
        }
        ([group.title] + lines).join('\n')
    }
    def usage = 'nextflow run nextflow/ --input SAMPLES --matrix EXPRESSION --contrasts FILE --graphs PATH --outdir DIR'
    return ([usage] + groups).join('\n\n')
}

// Each validator returns an error message or null. Values are validated as strings, as newer engines pass them.
def validateNumber(text, rule) {
    if (!(text ==~ (rule.type == 'integer' ? /-?\d+/ : /-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/))) {
        return rule.type == 'integer' ? 'must be an integer' : 'must be a number'
    }
    def number = text.toBigDecimal()
    return [
        rule.minimum != null && number < rule.minimum ? "must be at least ${rule.minimum}" : null,
        rule.maximum != null && number > rule.maximum ? "must be at most ${rule.maximum}" : null,
        rule.exclusiveMinimum != null && number <= rule.exclusiveMinimum ? "must be above ${rule.exclusiveMinimum}" : null,
        rule.exclusiveMaximum != null && number >= rule.exclusiveMaximum ? "must be below ${rule.exclusiveMaximum}" : null,
    ].find()
}

def validatePath(text, rule) {
    def paths = files(text, type: 'any').findAll { path -> path.exists() }
    if (rule.exists && !paths) {
        return 'must be a path that exists'
    }
    if (rule.format != 'file-path-pattern' && text =~ /[*?\[{]/ && !text.contains('://')) {
        return 'must be one path, without * ? [ or {'
    }
    if (rule.format == 'file-path' && paths.any { path -> path.isDirectory() }) {
        return 'must be a file'
    }
    return rule.format == 'directory-path' && paths.any { path -> !path.isDirectory() } ? 'must be a directory' : null
}

def validateValue(text, rule) {
    if (rule.type == 'boolean') {
        return text in ['true', 'false'] ? null : 'must be true or false'
    }
    if (rule.type in ['integer', 'number']) {
        return validateNumber(text, rule)
    }
    if (rule['enum'] && !(text in rule['enum'])) {
        return "must be one of ${rule['enum'].join(', ')}"
    }
    if (rule.pattern && !(text ==~ rule.pattern)) {
        return rule.errorMessage
    }
    return rule.format && (isFileGiven(text) || !rule['x-accepts-none']) ? validatePath(text, rule) : null
}

def validateParameter(name, value, rule, required) {
    if (value == null) {
        return required ? "--${name} is required. ${rule.description}" : null
    }
    def text = value instanceof List ? value.join(',') : value.toString()
    if (rule.type != 'boolean' && text in ['', 'true']) {
        return "--${name} needs a value. ${rule.description}"
    }
    def message = validateValue(text, rule)
    return message ? "--${name} ${message}, not '${text}'." : null
}

// Reject unknown names, which would silently leave a default in effect. Institutional profiles set config_profile_*.
def validateNames(parameters, known) {
    def normaliseName = { name -> name.toLowerCase().replaceAll(/[-_]/, '') }
    def allowed = known + splitList(parameters.ignore_params)
    return parameters.keySet()
        .findAll { name -> !(name in allowed) && !name.startsWith('config_profile_') }
        .groupBy(normaliseName)
        .collect { key, spellings ->
            def suggestion = known.find { name -> normaliseName.call(name) == key }
            "--${spellings.max()} is not a parameter. ${suggestion ? "Write --${suggestion}." : 'See --help.'}"
        }
}

def validateCombinations(parameters) {
    def isSet = { name -> !(parameters[name] == null || parameters[name].toString() == 'false') }
    def checkDependency = { name, isSatisfied, requirement -> isSet.call(name) && !isSatisfied ? "--${name} needs ${requirement}." : null }
    return [
        ['database', 'graphs', 'kgml', 'organism'].count(isSet) == 1 ? null : 'Give exactly one of --database, --graphs, --kgml and --organism.',
        ['matrix', 'statistics'].any(isSet) ? null : '--matrix is required, unless you give --statistics.',
        ['contrasts', 'reference', 'formula', 'statistics'].any(isSet) ? null : '--contrasts is required, unless you give --reference or --formula.',
        ['matrix', 'input', 'contrasts', 'reference', 'formula', 'layer', 'pseudobulk', 'subset', 'split_by', 'keep_samples'].collect { name ->
            isSet.call(name) && isSet.call('statistics') ? "--statistics holds one finished comparison, so --${name} does not apply." : null
        },
        checkDependency.call('database', parameters.species, '--species'),
        checkDependency.call('global_maps', parameters.kgml || parameters.organism, '--kgml or --organism'),
        ['kegg_url', 'kegg_refresh', 'kegg_timeout', 'kegg_skip_missing'].collect { name -> checkDependency.call(name, !parameters.database, '--organism in place of --database') },
        checkDependency.call('asymptotic', parameters.covariance == 'mle', '--covariance mle'),
        checkDependency.call('numeric_covariates', parameters.test != 'semgraph', '--test calibrated'),
    ].flatten()
}

def checkParameters(parameters) {
    def groups = readSchema()['$defs'].values()
    def rules = groups.collectEntries { group -> group['properties'] }
    def required = groups.collectMany { group -> group.required ?: [] }
    def messages = rules.collect { name, rule -> validateParameter(name, parameters[name], rule, name in required) }
    messages = (messages + validateNames(parameters, rules.keySet().toList()) + validateCombinations(parameters)).findAll()
    if (messages) {
        error(messages.join('\n'))
    }
}
