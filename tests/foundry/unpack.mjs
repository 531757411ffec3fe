// node unpack.mjs PACK OUT: writes each entry of a pack as JSON, with Foundry's own reader.
import { extractPack } from "@foundryvtt/foundryvtt-cli";

await extractPack(process.argv[2], process.argv[3]);
