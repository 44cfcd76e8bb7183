// Prints the totals of a Vitest JSON report. A file that failed outside its tests counts as one failure.
import { readFileSync } from 'node:fs'

const { numPassedTests, numFailedTests, testResults } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
const hasFailed = ({ status }) => status === 'failed'
const brokenFiles = testResults.filter((file) => hasFailed(file) && !file.assertionResults.some(hasFailed))
console.log(`${numPassedTests} passed, ${numFailedTests + brokenFiles.length} failed`)
