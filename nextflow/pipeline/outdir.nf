// Applies the tools' overwrite rule to --outdir: a run replaces only unmodified files that this pipeline wrote.

def computeChecksum(path) {
    return path.bytes.digest('SHA-256')
}

def readManifest(directory) {
    def path = directory.resolve('manifest.json')
    def isPathsourceManifest = path.exists() && path.text =~ /"tool":\s*"pathsource"/
    return isPathsourceManifest ? new groovy.json.JsonSlurper().parseText(path.text) : [:]
}

// Empty files, which -stub leaves, may be replaced.
def isOccupied(path) {
    return path.exists() && (path.isDirectory() || path.size() > 0)
}

// Version 0.1.0 omitted its graphs from the manifest. Its zip entries are dated 1980 unless they were edited.
def findUnlistedGraphs(outdir) {
    def path = outdir.resolve('steps/study.graphs.zip')
    if (!isOccupied(path)) {
        return [:]
    }
    def stream = new java.util.zip.ZipInputStream(new java.io.ByteArrayInputStream(path.bytes))
    def entries = java.util.stream.Stream.generate { -> stream.nextEntry }.takeWhile { entry -> entry != null }
    def years = entries.iterator().collect { entry -> entry.timeLocal.year }.unique()
    return years == [1980] ? ['steps/study.graphs.zip': computeChecksum(path)] : [:]
}

// Return the command that wrote `outdir`, and the recorded checksums of its files that still exist.
def readPreviousRun(outdir) {
    def manifest = readManifest(outdir)
    def existingFiles = (manifest.files ?: [:]).findAll { name, _checksum -> !(name =~ /^\/|(^|\/)\.\.\//) && outdir.resolve(name).isFile() }
    def isFirstRelease = manifest && !manifest.command && !existingFiles['steps/graphs.zip'] && outdir.resolve('pipeline_info/versions.yml').exists()
    return isFirstRelease ? [command: 'nextflow', files: existingFiles + findUnlistedGraphs(outdir)] : [command: manifest.command, files: existingFiles]
}

// Return an error message if the files `names` cannot be written to `outdir`, or null.
def findOutdirError(outdir, names) {
    def previous = readPreviousRun(outdir)
    def unlisted = names - previous.files.keySet() - (readManifest(outdir) ? ['manifest.json'] : [])
    def conflict = [
        ["the output of ${previous.command ?: 'another command'}", previous.command == 'nextflow' ? [] : previous.files.keySet().take(3)],
        ['files that have changed since this pipeline wrote them', previous.files.findAll { name, checksum -> computeChecksum(outdir.resolve(name)) != checksum }.keySet()],
        ['files that this pipeline did not write', unlisted.findAll { name -> isOccupied(outdir.resolve(name)) }],
    ].find { _description, files -> files }
    return conflict ? "${outdir} holds ${conflict[0]}: ${conflict[1].toSorted().join(', ')}. Move them, or choose another --outdir." : null
}

def writeAtomically(path, data) {
    def partial = path.resolveSibling(".${path.name}.partial")
    path.parent.mkdirs()
    partial.bytes = data
    partial.moveTo(path)
}

// Return the paths of `results` (from combine-results) and `steps`, keyed by their published names.
def mapPublishedFiles(results, steps) {
    def directory = results.find { path -> path.name == 'report.html' }.parent
    def filesByName = results.collectEntries { path -> [directory.relativize(path).toString(), path] }
    return filesByName + steps.collectEntries { path -> ["steps/${path.name}".toString(), path] }
}

def publishStub(outdir, sources) {
    sources.findAll { name, _path -> !outdir.resolve(name).exists() }.each { name, path -> writeAtomically(outdir.resolve(name), path.bytes) }
}

// Write the manifest first, so that it lists every file if interrupted. Keep previous steps/ files: they may be inputs.
def publishResults(outdir, sources) {
    def files = sources.findAll { name, _path -> name != 'manifest.json' }
    def previous = readPreviousRun(outdir).files
    def retained = previous.findAll { name, _checksum -> name.startsWith('steps/') && !files.containsKey(name) }
    (previous - retained).each { name, _checksum -> outdir.resolve(name).delete() }
    def checksums = retained + files.collectEntries { name, path -> [name, computeChecksum(path)] }
    def manifest = readManifest(sources['manifest.json'].parent) + [command: 'nextflow', files: checksums]
    writeAtomically(outdir.resolve('manifest.json'), groovy.json.JsonOutput.prettyPrint(groovy.json.JsonOutput.toJson(manifest)).getBytes('UTF-8'))
    files.each { name, path -> writeAtomically(outdir.resolve(name), path.bytes) }
}
