include { stubFiles ; writeVersions } from './helpers/shell'

// The input of -profile test.
process SIMULATE_DATA {
    label 'process_single'

    input:
    val kind

    output:
    path 'part', emit: part
    path 'versions.yml', emit: versions

    script:
    def protocol = ['rnaseq': '', '3prime': '--protocol 3prime_reverse', 'counts': '--format counts', 'cells': '--protocol droplets --cells 120 --cell-types 2 --replicates 2'][kind]
    """
    simulate_data.py --genes 120 --depth 600 --switching 0.3 ${protocol} --threads ${task.cpus} --outdir part/data
    ${writeVersions(task, workflow.manifest.version)}
    """

    stub:
    """
    ${stubFiles(['genes.gtf', 'genome.fa', 'atlas.bed', 'sets.gmt', 'counts.tsv', 'cells.csv', '1.bam', '2.bam'].collect { name -> 'part/data/' + name })}
    printf '%s\\n' sample,condition,bam one,control,1.bam two,treated,2.bam > part/data/samples.csv
    """
}
