import { plans } from "./plans.js";

export default { features: plans[process.env.JOB] };
