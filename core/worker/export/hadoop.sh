#!/bin/bash
# Runs the job with Hadoop Streaming. Every worker needs @INTERPRETER@. Further flags go in HADOOP_FLAGS.
#   hadoop.sh OUTPUT [NAME=]INPUT...
set -eu
[ $# -ge 2 ] || { echo "Usage: $0 OUTPUT [NAME=]INPUT..." >&2; exit 2; }
here=$(dirname "$0") reducers='@REDUCERS@' output=$1
shift

generic=(-files "$here/@MAPPER@,$here/@REDUCER@")
streaming=(-output "$output" -mapper '@INTERPRETER@ @MAPPER@')
[ -z "$reducers" ] || generic+=(-D "mapreduce.job.reduces=$reducers")
# A table's header is in its first split only, so such a file goes to one mapper whole.
@SPLITTABLE@ || generic+=(-D mapreduce.input.fileinputformat.split.minsize=9223372036854775807)
if [ "$reducers" != 0 ]; then
  # A line's first field chooses its reducer, and the second keeps a key's values in input order.
  generic+=(-D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1)
  streaming+=(-reducer '@INTERPRETER@ @REDUCER@' -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner)
fi
for input; do
  [[ $input =~ ^[[:alnum:]_]+= ]] || input="=$input"
  streaming+=(-input "${input#*=}" -cmdenv "labreduce_input_$input")
done
exec mapred streaming "${generic[@]}" ${HADOOP_FLAGS-} "${streaming[@]}"
