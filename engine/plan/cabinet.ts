import { kindKey } from '../policy/object.ts';
import type { Policy } from '../policy/policy.ts';
import { bidOf } from './admit.ts';
import { type Desk, isNamedIn, openDesk, PLACEHOLDER, survey, targetKind } from './desk.ts';
import { type Dossier, isStuck, Kept, openDossier } from './dossier.ts';
import { type Evaluation, evaluate, type Moment } from './evaluate.ts';
import { mayPass } from './lookup.ts';
import { type Read, Readers } from './reads.ts';
import type { Slice } from './slice.ts';
import { isReadable, isVisible, NO_TARGET, type Subject } from './subject.ts';
import type { Verdict } from './verdict.ts';
import type { View, ViewChange } from './view.ts';

const NO_READS: readonly Read[] = [];

/** Keeps every policy's evaluation of every object, and does again those that a change has touched. */
export class Cabinet {
  readonly dossiers = new Map([[NO_TARGET, openDossier(NO_TARGET, [PLACEHOLDER])]]);
  readonly desks = new Map<string, Desk>();
  readonly readers = new Readers();
  readonly #shared = new WeakMap<Verdict, Kept>();
  readonly #desksByKind = new Map<string, Desk[]>();
  /** The objects to settle, once nothing is left to evaluate. */
  readonly unsettled = new Set<Dossier>();
  /** How many evaluations there have been. */
  evaluations = 0;

  /** `onSurvey` hears that some policy's targets have been looked for again. */
  constructor(
    private readonly view: View,
    private readonly onSurvey: () => void,
  ) {}

  setPolicies(policies: readonly Policy[]): void {
    const earlier = new Map(this.desks);
    for (const { inputs, listing } of earlier.values()) {
      inputs.forget();
      if (listing) this.readers.delete(listing);
    }
    for (const collection of [this.desks, this.#desksByKind, this.unsettled]) collection.clear();
    for (const dossier of this.dossiers.values()) {
      for (const kept of dossier.evaluations) this.readers.delete(kept);
      if (dossier.evaluations.length > 0) dossier.evaluations = [];
      dossier.failures &&= undefined;
      dossier.stuck &&= undefined;
      if (dossier.outcome || dossier.subjects.some(({ record, fault }) => record ?? fault)) this.touch(dossier);
    }
    for (const policy of policies) {
      const desk = openDesk(policy, this.view, this.readers, earlier.get(policy.name));
      const kind = targetKind(policy);
      this.desks.set(policy.name, desk);
      this.#desksByKind.set(kind, [...(this.#desksByKind.get(kind) ?? []), desk]);
    }
  }

  hear(change: ViewChange): void {
    if (change.type === 'status') this.readers.notify(change.topic);
    else if (change.type === 'version') {
      const dossier = this.dossiers.get(change.id);
      if (dossier && dossier.subjects.length > 1) this.touch(dossier);
    } else if (change.type === 'item') {
      const { table, before, after } = change;
      for (const topic of table.topicsOf(before, after)) this.readers.notify(topic, before?.value, after?.value);
    } else this.#hearOfObject(change);
  }

  /** Has an object settled again, and first evaluated by `desk`. */
  touch(dossier: Dossier | undefined, desk?: Desk): void {
    if (!dossier) return;
    this.unsettled.add(dossier);
    desk?.due.add(dossier);
  }

  /** Has an object evaluated by every policy that has had to do with it, or may have now. */
  touchAll(dossier: Dossier): void {
    this.touch(dossier);
    for (const { desk } of dossier.evaluations) desk.due.add(dossier);
    for (const subject of dossier.subjects) {
      for (const desk of this.#desksByKind.get(kindKey(subject.ref)) ?? []) {
        if (!desk.isStale && mayPass(desk.filter, subject.value, desk.inputs.budget)) desk.due.add(dossier);
      }
      if (!subject.record && !subject.claimed) continue;
      for (const desk of this.desks.values()) if (isNamedIn(subject, desk.policy)) desk.due.add(dossier);
    }
  }

  /** Evaluates and admits, and tells whether it got to the end within the slice. */
  refresh(moment: Moment, slice: Slice): boolean {
    for (const desk of this.desks.values()) {
      if (desk.isStale) this.#survey(desk);
      if (desk.due.size > 0 && !slice.drain(desk.due, (dossier) => this.#evaluate(dossier, desk, moment))) return false;
      if (desk.queue) for (const id of desk.queue.readmit()) this.touch(this.dossiers.get(id));
    }
    return true;
  }

  #hearOfObject({ table, id, before, after }: ViewChange & { type: 'object' }): void {
    for (const topic of table.topicsOf(before, after)) this.readers.notify(topic, readable(before), readable(after));
    this.#touchCreators(before);
    this.#touchCreators(after);
    let dossier = this.dossiers.get(id);
    if (!dossier) {
      dossier = openDossier(id);
      this.dossiers.set(id, dossier);
    }
    const others = dossier.subjects.filter((old) => old !== before);
    dossier.subjects = isVisible(after) ? [after].concat(others) : others;
    this.touchAll(dossier);
  }

  /** The targets for which an object was created. */
  #touchCreators(subject: Subject | undefined): void {
    if (!subject?.record) return;
    for (const { policy, targets = [] } of subject.record.holders) {
      for (const id of targets) this.touch(this.dossiers.get(id), this.desks.get(policy));
    }
  }

  #survey(desk: Desk): void {
    const { ids, cause, reads } = survey(desk, this.view);
    desk.isStale = false;
    desk.cause = cause;
    desk.listing = {
      reads,
      invalidate() {
        desk.isStale = true;
      },
    };
    this.readers.add(desk.listing);
    for (const id of ids) this.touch(this.dossiers.get(id), desk);
    this.onSurvey();
  }

  #evaluate(dossier: Dossier, desk: Desk, moment: Moment): void {
    const { policy, queue } = desk;
    const { id, subjects } = dossier;
    this.touch(dossier);
    const subject =
      (subjects.length > 1 && subjects.find(({ ref }) => ref.apiVersion === policy.target?.apiVersion)) || subjects[0];
    if (!subject) {
      this.#keep(dossier, desk, undefined);
      queue?.set(id, false, undefined);
      return;
    }

    this.evaluations++;
    const evaluation = evaluate(subject, desk, moment);
    const { verdict } = evaluation;
    this.#keep(dossier, desk, this.#toKeep(evaluation, dossier, desk));
    if (!queue) return;
    const bid = verdict && bidOf(subject, verdict);
    // A release that failed has freed no place.
    const stuck = verdict && bid === 'leaves' && isStuck(dossier, subject, verdict);
    queue.set(id, verdict?.matched ?? false, bid && { subject, bid: stuck ? 'stays' : bid });
  }

  #toKeep({ verdict, reads, isShared }: Evaluation, dossier: Dossier, desk: Desk): Kept | undefined {
    // A list that has been pushed to has room for sixteen more, and a copy has not.
    if (reads.length > 0) return new Kept(verdict, reads.slice(), dossier, desk);
    if (!verdict) return undefined;
    const kept = (isShared && this.#shared.get(verdict)) || new Kept(verdict, NO_READS, undefined, desk);
    if (isShared) this.#shared.set(verdict, kept);
    return kept;
  }

  /** Replaces or drops the policy's earlier evaluation. */
  #keep(dossier: Dossier, desk: Desk, kept: Kept | undefined): void {
    const { evaluations } = dossier;
    const old = evaluations.find((it) => it.desk === desk);
    if (old === kept) return;
    if (old) this.readers.delete(old);
    if (kept) this.readers.add(kept);
    const index = old ? evaluations.indexOf(old) : evaluations.length;
    dossier.evaluations = kept ? evaluations.toSpliced(index, 1, kept) : evaluations.toSpliced(index, 1);
  }
}

const readable = (subject: Subject | undefined) => (isReadable(subject) ? subject.value : undefined);
