import { describeQuietRooms } from "./quiet.mjs";

describeQuietRooms(4);
