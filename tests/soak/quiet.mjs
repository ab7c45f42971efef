// Joins the real daemon's rooms after they have been left alone for MINUTES (60).
import { describeQuietRooms } from "../live/quiet.mjs";

describeQuietRooms(Number(process.env.MINUTES ?? 60) * 60);
