// Return the shell-quoted `--name='value'`, or an empty string if `value` is empty.
def formatOption(name, value) {
    def text = value == null ? '' : (value instanceof List ? value.join(',') : value.toString())
    return text ? "--${name}='${text.replace("'", "'\\''")}'" : ''
}

// Return `--name` and the shell-escaped `files` of a `path` input, or an empty string if there are none.
def formatFileOption(name, files) {
    return files ? "--${name} ${files.toStringEscape()}" : ''
}

// Return the option for `file`: a table of statistics if `contrast.statistics` is true, else a matrix.
def formatStudyOption(file, contrast) {
    return contrast.statistics ? formatFileOption('statistics', file) : formatFileOption('expression', file)
}

// Return the method options for `contrast`, a map whose keys use `_` for `-`.
def formatContrastOptions(contrast) {
    return contrast.findAll { name, _value -> name != 'statistics' }.collect { name, value -> formatOption(name == 'id' ? 'contrast-id' : name.replace('_', '-'), value) }.findAll().join(' ')
}

// Return the shell command that writes versions.yml for the process `name`.
def formatVersionsCommand(name) {
    return "printf '\"%s\":\\n    pathsource: %s\\n' '${name}' \"\$(pathsource --version | cut -d ' ' -f 2)\" > versions.yml"
}
