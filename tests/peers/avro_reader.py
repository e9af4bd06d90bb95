"""Prints what Apache Avro reads from a schema and one datum in hex. Other types than JSON's become text."""

import io
import json
import sys

import avro.io
import avro.schema

schema, data = avro.schema.parse(sys.argv[1]), io.BytesIO(bytes.fromhex(sys.argv[2]))
datum = avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(data))
assert data.read() == b"", "bytes are left over"
print(json.dumps(datum, default=str))
