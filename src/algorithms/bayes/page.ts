import type {JobReport} from '../../core/job.ts'
import {barChart} from '../../output/report/charts.ts'
import {largestPlaces, number} from '../../output/report/format.ts'
import type {Content} from '../../output/report/html.ts'
import {page, section} from '../../output/report/page.ts'
import {classSections, foldSection, scoreFacts} from '../../primitives/classifiers/score-sections.ts'
import type {ClassValidation} from '../../primitives/classifiers/validation.ts'
import {informationBits} from './information.ts'
import type {BayesModel, WordsFeature} from './model.ts'
import type {ShownScores} from './train.ts'
import {tellingWords} from './words/vocabulary.ts'

const MOST_WORD_CLASSES = 12
const MOST_COLUMNS = 20

function tellingSection(model: BayesModel, isWide: boolean): Content {
  const bits = informationBits(model)
  if (bits.length === 0) return undefined
  const features = model.features.filter(({kind}) => kind !== 'words')
  const shown = largestPlaces(bits, MOST_COLUMNS).sort((left, right) => bits[right] - bits[left])
  const chart = barChart({
    title: 'The most telling columns',
    names: shown.map((place) => features[place].name),
    values: shown.map((place) => [bits[place]]),
    format: (value) => value.toFixed(3),
  })
  return section(
    'The most telling columns',
    'Bits that each column alone tells of the class, as the model sees it.',
    chart,
    isWide,
  )
}

function wordSections(feature: WordsFeature, {classes, classCounts}: BayesModel): Content {
  const telling = tellingWords(feature)
  return largestPlaces(classCounts, MOST_WORD_CLASSES).map((place) => {
    const title = `The most telling words of "${classes[place]}"`
    const about = `How many times likelier each is than in the other classes, among the ${number(feature.words.length)} words of "${feature.name}".`
    const [names, values] = [telling[place].map(({word}) => word), telling[place].map(({ratio}) => [ratio])]
    return names.length > 0 && section(title, about, barChart({title, names, values}))
  })
}

export function bayesPage(
  model: BayesModel,
  {scores, curves, rows}: ShownScores,
  report: JobReport & {validation?: ClassValidation},
): string {
  return page({
    title: `Naive Bayes for the column "${model.label}"`,
    report,
    facts: {
      ...scoreFacts(scores, rows),
      Rows: number(report.rows),
      ...(scores.positive === undefined && {Classes: number(model.classes.length)}),
      Columns: number(model.features.length),
    },
    sections: [
      classSections(scores, curves),
      report.validation && foldSection(report.validation),
      tellingSection(model, model.classes.length <= 6),
      model.features.map((feature) => feature.kind === 'words' && wordSections(feature, model)),
    ],
  })
}
