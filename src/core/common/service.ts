/** A question that the core asks, and that at most one feature answers. Until one does, the default answers. */
export class Service<Parameters extends unknown[], Answer> {
  isProvided = false;

  constructor(private answer: (...parameters: Parameters) => Answer) {}

  provide(answer: (...parameters: Parameters) => Answer): void {
    if (this.isProvided) throw new Error('Another feature provides this already');
    this.answer = answer;
    this.isProvided = true;
  }

  ask(...parameters: Parameters): Answer {
    return this.answer(...parameters);
  }
}
