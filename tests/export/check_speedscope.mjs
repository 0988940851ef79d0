// Fails unless a file meets the schema that speedscope ships.
import assert from "node:assert";
import fs from "node:fs";
import process from "node:process";
import { URL } from "node:url";
import Ajv from "ajv";

const read = (path) => JSON.parse(fs.readFileSync(path, "utf8"));
const schema = "../node_modules/speedscope/dist/release/file-format-schema.json";
const isValid = new Ajv().compile(read(new URL(schema, import.meta.url)));
assert(isValid(read(process.argv[2])), JSON.stringify(isValid.errors));
